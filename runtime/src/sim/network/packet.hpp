#pragma once

#include <ringlet/detail/intrusive_list.hpp>

#include "sim/network/address.hpp"
#include "sim/network/link_table.hpp"
#include "sim/timeline.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <span>

namespace ringlet::detail {
class network;
}  // namespace ringlet::detail

namespace ringlet::detail::inet {

enum class packet_kind : std::uint8_t {
  datagram,
  unreachable,  ///< Nobody took a datagram.

  // TCP's segments.
  syn,
  syn_ack,
  data,
  fin,
  ack,
  probe,  ///< Asks for an `ack`.
  reset,
};

struct packet_header {
  bool is_tcp() const noexcept { return kind >= packet_kind::syn; }
  bool is_refusal() const noexcept {
    return kind == packet_kind::unreachable || kind == packet_kind::reset;
  }

  /// What tells the sender that nobody wants this.
  packet_header refusal() const noexcept {
    return {.kind = is_tcp() ? packet_kind::reset : packet_kind::unreachable,
            .from = to,
            .to = from,
            .source = destination,
            .destination = source,
            .sender = receiver,
            .receiver = sender};
  }

  packet_kind kind;
  bool rejected = false;       ///< It met such an obstacle as it left.
  bool from_obstacle = false;  ///< The answer of one that rejects, which no other stops.
  node_id from;
  node_id to;
  address source;
  address destination;

  // The numbers of the two ends of a connection. Like TCP's initial sequence numbers, they tell it
  // from earlier ones between the same ports.
  std::uint64_t sender = 0;
  std::uint64_t receiver = 0;

  // Offsets into the streams, in which the `fin` counts as a byte.
  std::uint64_t offset = 0;
  std::uint64_t acknowledged = 0;
  std::uint64_t window_end = 0;
};

/// Its payload follows it in memory. In flight, it owns itself.
class packet final : public packet_header, public timeline::event, public list_node<packet> {
 public:
  struct deleter {
    void operator()(packet* spent) const noexcept {
      spent->~packet();
      ::operator delete(spent);
    }
  };
  using pointer = std::unique_ptr<packet, deleter>;

  /// The caller fills the payload.
  static pointer make(network& carrier, const packet_header& header, std::size_t size) {
    return pointer(::new (::operator new(sizeof(packet) + size)) packet(carrier, header, size));
  }

  static pointer make(network& carrier, const packet_header& header,
                      std::span<const std::byte> payload = {}) {
    pointer made = make(carrier, header, payload.size());
    std::ranges::copy(payload, made->payload().begin());
    return made;
  }

  std::span<std::byte> payload() noexcept {
    return {reinterpret_cast<std::byte*>(this + 1), size_};
  }

 private:
  packet(network& carrier, const packet_header& header, std::size_t size) noexcept
      : packet_header(header), carrier_(carrier), size_(size) {}
  ~packet() = default;

  void is_next() const noexcept override;
  void happen() noexcept override;
  void discard() noexcept override { deleter()(this); }

  network& carrier_;
  std::size_t size_;
};

}  // namespace ringlet::detail::inet
