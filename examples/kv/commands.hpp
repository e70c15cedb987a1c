#pragma once

#include "replies.hpp"
#include "requests.hpp"
#include "store.hpp"

namespace kv {

/// Carries out one request, and adds its reply to `out`. False if the connection must end.
[[nodiscard]] bool execute(const request& words, store& data, replies& out);

}  // namespace kv
