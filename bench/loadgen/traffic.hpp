#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "options.hpp"

namespace loadgen {

/// What connections send, and what must come back. Every request has one size, and every reply.
/// A position counts the bytes of one direction of connection number `stream`.
class traffic {
 public:
  virtual ~traffic() = default;

  virtual std::size_t request_size() const = 0;
  virtual std::size_t reply_size() const = 0;

  /// Some of the bytes to send from `position` on.
  virtual std::string_view requests_at(std::uint64_t stream, std::uint64_t position) const = 0;

  /// How many of the bytes that were received at `position` are right, before the first wrong one.
  virtual std::size_t count_right(std::uint64_t stream, std::uint64_t position,
                                  std::string_view received) const = 0;
};

/// For HTTP it makes one request, whose reply every later one must equal, but for the date.
/// For Redis it sets every key.
std::unique_ptr<const traffic> make_traffic(const options& chosen);

}  // namespace loadgen
