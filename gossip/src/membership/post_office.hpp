#pragma once

#include <ringlet/net/endpoint.hpp>

#include "membership/retransmit_queue.hpp"
#include "membership/roster.hpp"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace ringlet::gossip::detail {

/// The body of a datagram that is yet to be sealed and sent.
struct letter {
  std::string body;
  std::vector<net::endpoint> to;
  bool with_crc = false;
};

/// What a node has to say: news and broadcasts that wait for a ride, and datagrams that are due.
class post_office {
 public:
  explicit post_office(std::size_t packet_budget) noexcept : budget_(packet_budget) {}

  /// Past a limit that only a socket which is stuck lets it reach, letters are lost.
  void post(letter added) {
    constexpr std::size_t most_due = 16384;
    if (due_.size() < most_due && !added.to.empty()) due_.push_back(std::move(added));
  }

  void post(const wire::datagram_message& alone, const net::endpoint& to) {
    post({wire::encode(alone), {to}});
  }

  /// Posts `first`, with as much news as fits.
  void post_with_news(const wire::datagram_message& first, const net::endpoint& to) {
    if (!has_news()) {
      post(first, to);
      return;
    }
    wire::compound packet(budget_);
    packet.add(wire::encode(first));
    post(fill(std::move(packet), to, false));
  }

  void post_news(const record& to) {
    if (has_news())
      post(fill(wire::compound(budget_), to.place.to_endpoint(), to.knows(record::feature::crc)));
  }

  bool has_news() const noexcept { return !news.empty() || !broadcasts.empty(); }
  bool has_due() const noexcept { return !due_.empty(); }

  /// Swaps the letters for an empty vector, whose memory it reuses.
  void take_due(std::vector<letter>& into) noexcept { due_.swap(into); }

  retransmit_queue news;        ///< About members.
  retransmit_queue broadcasts;  ///< The application's, which get the room that is left.

 private:
  letter fill(wire::compound packet, const net::endpoint& to, bool with_crc) {
    news.fill(packet);
    broadcasts.fill(packet);
    return {std::move(packet).finish(), {to}, with_crc};
  }

  std::size_t budget_;
  std::vector<letter> due_;
};

}  // namespace ringlet::gossip::detail
