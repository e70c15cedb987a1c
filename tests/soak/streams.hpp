// What clients and servers both do with a connection.
#pragma once

#include <ringlet/net/tcp_stream.hpp>

#include "peer.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace soak {

/// The first bytes on the echo port, by which a client says what the server is to do.
struct echo_plan {
  std::uint64_t seed = 0;
  std::uint32_t reset_after = 0;  ///< Bytes; zero for never.
  bool encrypts = false;
  bool cuts_handshake = false;
  bool is_narrow = false;
};

/// Makes sends wait soon. The receive buffer is left alone: if one of a fixed size overflows, Linux
/// 6.18 also drops the peer's acknowledgements, and an echo then stalls for good.
inline void narrow(net::tcp_stream& link) { link.set_send_buffer_size(16 << 10).value(); }

/// Sends in random pieces, and goes on after each cut from where `sent()` says. Cancelling it
/// leaves the rest unsent.
template <class Stream>
task<result<>> send_all(Stream& link, std::string_view data, dice& luck) {
  while (!data.empty()) {
    std::string piece(data.substr(0, (luck.size(10) * luck.size(10)) + (data.size() / 8)));
    const std::string_view whole = piece;
    const std::size_t split = luck.below(whole.size());
    const auto plain = [&] { return link.send(whole); };
    const auto vectored = [&] {
      return link.send_vectored(whole.substr(0, split), whole.substr(split));
    };
    const ringlet::io::send_result outcome =
        co_await (luck.chance(0.5) ? harass(luck, tally::cut_sends, plain)
                                   : harass(luck, tally::cut_sends, vectored));
    // If the kernel still read from it, wrong bytes would arrive.
    std::ranges::fill(piece, '!');
    if (!outcome && !was_cut(outcome)) co_return outcome.error();
    if (!outcome && outcome.sent() > 0) tally::split_sends.add();
    data.remove_prefix(outcome.sent());
  }
  co_return {};
}

}  // namespace soak
