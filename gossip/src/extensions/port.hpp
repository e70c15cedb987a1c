#pragma once

#include <ringlet/gossip/options.hpp>
#include <ringlet/result.hpp>

#include "extensions/extension.hpp"
#include "membership/connection.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ringlet::gossip::detail {

/// Messages of up to 19 MiB over TCP, sealed like all others. One task may send while another
/// receives.
class channel_to_peer {
 public:
  static constexpr std::size_t longest_message = std::size_t{19} << 20;

  explicit channel_to_peer(connection open) noexcept : open_(std::move(open)) {}

  /// After a cancellation the channel is of no more use.
  task<result<>> send(std::string_view payload);

  /// Yields a message that is valid until the next call. The end of the stream is
  /// `gossip_errc::no_answer`. Cancelling it consumes nothing.
  task<result<std::string_view>> receive();

  net::tcp_stream& stream() noexcept { return open_.stream(); }

 private:
  connection open_;
};

/// What an extension sees of its node. Any thread may use it.
class extension_port {
 public:
  extension_port(engine& node, service own) noexcept : node_(&node), service_(own) {}

  const node_options& options() const noexcept { return node_->options; }
  sender_id self() const noexcept { return {node_->options.name, node_->life}; }
  bool has_stopped() const noexcept { return node_->has_stopped(); }
  void count_invalid() const noexcept { ++node_->invalid_inputs; }
  void count_copies(std::size_t sent) const noexcept { node_->broadcast_copies += sent; }

  bool is_peer(std::string_view name) const;
  std::size_t peer_count() const;
  std::optional<std::string> random_peer() const;

  /// The longest payload that keeps a datagram within 1,400 bytes: at least 800.
  std::size_t longest_datagram() const noexcept;

  /// These only queue a datagram. What is addressed to no peer is dropped.
  void send(std::string_view to, std::string_view payload) const;
  void send_to_all(std::string_view payload) const;

  /// Opens a channel to the peer's `on_channel`, with no time limit. The other side closes it at
  /// once if it does not know this member as a peer yet, or has no room. Cancelling it abandons the
  /// attempt.
  task<result<channel_to_peer>> connect(std::string to) const;

 private:
  std::string with_header(std::string_view payload) const;

  engine* node_;
  service service_;
};

// What the node's conversations call.

/// Tells the extensions of peers and neighbours.
task<> keep_extensions_informed(engine& node);

/// False if it is not valid.
bool deliver_extension_datagram(engine& node, std::string_view message, const net::endpoint& from);
task<> serve_extension_channel(engine& node, std::string hello, connection caller);

}  // namespace ringlet::gossip::detail
