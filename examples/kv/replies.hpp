#pragma once

#include "byte_queue.hpp"
#include "integers.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace kv {

/// The replies that have not been sent, in Redis's protocol (RESP 2).
class replies : public byte_queue {
 public:
  using byte_queue::byte_queue;

  void status(std::string_view word) { push("+", word, "\r\n"); }
  void integer(std::int64_t number) { push(":", decimal(number).text(), "\r\n"); }
  void null() { push("$-1\r\n"); }

  /// The `count` replies that follow are its elements.
  void array(std::size_t count) { push("*", length(count).text(), "\r\n"); }

  void bulk(std::string_view value) {
    constexpr std::size_t framing = 32;
    if (try_reserve(value.size() + framing)) {
      push("$", length(value.size()).text(), "\r\n", value, "\r\n");
    } else {
      error("OOM the clients' buffers have no room for this reply");
    }
  }

  /// `message` may quote the client, who must not be able to start another reply with it.
  void error(std::string message) {
    std::ranges::replace_if(message, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    push("-", std::string_view(message), "\r\n");
  }

 private:
  static decimal length(std::size_t count) { return decimal(static_cast<std::int64_t>(count)); }
};

}  // namespace kv
