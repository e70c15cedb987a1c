// Datagrams in the form that `io::socket` moves them in.
#pragma once

#include <ringlet/io/socket_address.hpp>
#include <ringlet/net/udp/datagram.hpp>

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ringlet::net::detail {

/// What the kernel's header for one message points to.
class envelope {
 public:
  mmsghdr for_receiving(std::span<std::byte> into) noexcept;

  /// With a `segment_size`, the kernel cuts the data into datagrams of that size.
  mmsghdr for_sending(const outgoing_datagram& message, std::uint16_t segment_size = 0) noexcept;

  datagram opened(const mmsghdr& received) const noexcept;

  /// Appends the datagrams that the kernel may have joined into one message.
  void open_all(mmsghdr& received, std::vector<datagram>& into) const;

 private:
  mmsghdr header() noexcept;

  iovec data_{};
  io::socket_address address_;
  alignas(cmsghdr) std::array<std::byte, 256> control_;  // With room for what other options add.
};

struct one_incoming {
  std::span<mmsghdr> headers() noexcept { return {&(header = wrapper.for_receiving(into)), 1}; }
  datagram outcome(std::size_t /*count*/) const noexcept { return wrapper.opened(header); }

  std::span<std::byte> into;
  envelope wrapper{};
  mmsghdr header{};
};

struct one_outgoing {
  std::span<mmsghdr> headers() noexcept {
    return {&(header = wrapper.for_sending(message, segment_size)), 1};
  }
  void outcome(std::size_t /*count*/) const noexcept {}

  outgoing_datagram message;
  std::uint16_t segment_size = 0;
  envelope wrapper{};
  mmsghdr header{};
};

}  // namespace ringlet::net::detail
