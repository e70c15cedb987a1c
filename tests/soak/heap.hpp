// Counts the bytes that are allocated and not freed. Unlike the resident size, that shows a leak of
// a few bytes for each connection.
#pragma once

#include <cstddef>

namespace soak {

/// Call it before anything else.
void count_heap();

std::size_t heap_in_use();

/// Under AddressSanitizer, prints where most of it was allocated.
void describe_heap();

}  // namespace soak
