#pragma once

#include "replies.hpp"
#include "requests.hpp"
#include "store.hpp"

namespace kv {

/// Makes the requests that are about to be carried out faster, and changes nothing.
void prefetch(const batch& coming, store& data);

/// Carries out one request, and adds its reply to `out`. False if the connection must end.
[[nodiscard]] bool execute(request words, store& data, replies& out);

}  // namespace kv
