#include <ringlet/io/piecewise.hpp>
#include <ringlet/net/udp.hpp>

#include "../bind_port.hpp"

#include <netinet/in.h>
#include <netinet/udp.h>

#include <algorithm>
#include <stdexcept>

namespace ringlet::net {
namespace {

/// The kernel's limits on one call.
constexpr std::size_t most_messages = 1024;
constexpr std::size_t most_segments = 64;
constexpr std::size_t largest_payload = 65507;

/// The socket is locked during a call, which this keeps to a fraction of a millisecond.
constexpr std::size_t messages_per_send = 64;

class many_outgoing {
 public:
  explicit many_outgoing(std::span<const outgoing_datagram> datagrams)
      : envelopes_(datagrams.size()), headers_(datagrams.size()) {
    for (std::size_t i = 0; i < datagrams.size(); ++i)
      headers_[i] = envelopes_[i].for_sending(datagrams[i]);
  }

  std::span<mmsghdr> headers() noexcept { return headers_; }
  std::size_t outcome(std::size_t count) const noexcept { return count; }

 private:
  std::vector<detail::envelope> envelopes_;
  std::vector<mmsghdr> headers_;
};

struct segmented_outgoing : detail::one_outgoing {
  std::size_t outcome(std::size_t /*count*/) const noexcept { return message.data.size(); }
};

task<io::send_result> refuse(std::errc error) { co_return std::make_error_code(error); }

}  // namespace

datagram_batch::datagram_batch(std::size_t slots, std::size_t slot_size) : slot_size_(slot_size) {
  if (slots < 1 || slots > most_messages || slot_size < 1 || slot_size > largest_size)
    throw std::invalid_argument("a datagram_batch has 1 to 1024 slots of 1 to 65536 bytes");
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  memory_ = std::make_unique_for_overwrite<std::byte[]>(slots * slot_size);
  envelopes_.resize(slots);
  headers_.resize(slots);
}

std::span<mmsghdr> datagram_batch::filling::headers() const noexcept {
  const std::size_t size = batch->slot_size_;
  for (std::size_t i = 0; i < batch->headers_.size(); ++i) {
    // The kernel fills them in order, and shortens the name of each that it uses.
    if (batch->headers_[i].msg_hdr.msg_namelen == sizeof(sockaddr_storage)) break;
    batch->headers_[i] = batch->envelopes_[i].for_receiving({&batch->memory_[i * size], size});
  }
  return batch->headers_;
}

std::span<const datagram> datagram_batch::filling::outcome(std::size_t count) const {
  batch->received_.clear();
  for (std::size_t i = 0; i < count; ++i)
    batch->envelopes_[i].open_all(batch->headers_[i], batch->received_);
  return batch->received_;
}

result<udp_socket> udp_socket::bind(const endpoint& local, const udp_options& options) {
  result<io::socket> opened = io::socket::open(local.is_v6() ? AF_INET6 : AF_INET, SOCK_DGRAM);
  if (!opened) return opened.error();
  if (options.coalesce)
    if (const result<> set = opened->set_option(SOL_UDP, UDP_GRO, 1); !set) return set.error();
  return bind_port(*opened, local, options).transform([&](const endpoint& bound) {
    return udp_socket(std::move(*opened), bound, options.coalesce);
  });
}

task<io::send_result> udp_socket::send_batch(std::span<const outgoing_datagram> datagrams) {
  return io::send_piecewise(datagrams.size(), [this, datagrams](std::size_t done) {
    return send_messages(many_outgoing(
        datagrams.subspan(done, std::min(datagrams.size() - done, messages_per_send))));
  });
}

task<io::send_result> udp_socket::send_segments(io::bytes data, std::size_t segment_size,
                                                std::optional<endpoint> to) {
  if (segment_size == 0) return refuse(std::errc::invalid_argument);
  if (segment_size > largest_payload) return refuse(std::errc::message_size);
  const std::size_t per_call =
      segment_size * std::min(most_segments, largest_payload / segment_size);
  return io::send_piecewise(data.size(), [=, this](std::size_t done) {
    const io::bytes run(data.data() + done, std::min(data.size() - done, per_call));
    return send_messages(segmented_outgoing{{{run, to}, static_cast<std::uint16_t>(segment_size)}});
  });
}

void udp_socket::refuse_small_memory() noexcept {
  ringlet::detail::misuse(
      "a UDP socket that coalesces would lose datagrams here: use receive_batch, with slots of the "
      "largest size");
}

}  // namespace ringlet::net
