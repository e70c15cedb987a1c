#include <ringlet/net/udp/messages.hpp>

#include <netinet/in.h>
#include <netinet/udp.h>

#include <algorithm>
#include <cstring>

namespace ringlet::net::detail {
namespace {

/// Zero unless the message is a run of datagrams.
std::size_t segment_size_of(msghdr& received) {
  for (cmsghdr* each = CMSG_FIRSTHDR(&received); each; each = CMSG_NXTHDR(&received, each)) {
    if (each->cmsg_level != SOL_UDP || each->cmsg_type != UDP_GRO) continue;
    int size = 0;
    std::memcpy(&size, CMSG_DATA(each), sizeof size);
    return size;
  }
  return 0;
}

}  // namespace

mmsghdr envelope::header() noexcept {
  mmsghdr made{};
  made.msg_hdr.msg_iov = &data_;
  made.msg_hdr.msg_iovlen = 1;
  made.msg_hdr.msg_control = control_.data();
  return made;
}

mmsghdr envelope::for_receiving(std::span<std::byte> into) noexcept {
  data_ = {into.data(), into.size()};
  mmsghdr made = header();
  made.msg_hdr.msg_name = address_.get();
  made.msg_hdr.msg_namelen = sizeof address_.storage;
  made.msg_hdr.msg_controllen = control_.size();
  return made;
}

mmsghdr envelope::for_sending(const outgoing_datagram& message,
                              std::uint16_t segment_size) noexcept {
  data_ = {const_cast<std::byte*>(message.data.data()), message.data.size()};
  mmsghdr made = header();
  if (message.to) {
    address_ = message.to->to_socket_address();
    made.msg_hdr.msg_name = address_.get();
    made.msg_hdr.msg_namelen = address_.size;
  }
  if (segment_size > 0) {
    made.msg_hdr.msg_controllen = CMSG_SPACE(sizeof segment_size);
    std::fill_n(control_.begin(), made.msg_hdr.msg_controllen, std::byte{});
    auto* option = static_cast<cmsghdr*>(made.msg_hdr.msg_control);
    option->cmsg_level = SOL_UDP;
    option->cmsg_type = UDP_SEGMENT;
    option->cmsg_len = CMSG_LEN(sizeof segment_size);
    std::memcpy(CMSG_DATA(option), &segment_size, sizeof segment_size);
  }
  return made;
}

datagram envelope::opened(const mmsghdr& received) const noexcept {
  const std::size_t fitted = std::min<std::size_t>(received.msg_len, data_.iov_len);
  return {.data = {static_cast<const std::byte*>(data_.iov_base), fitted},
          .full_size = received.msg_len,
          .from = endpoint::from_socket_address(address_)};
}

void envelope::open_all(mmsghdr& received, std::vector<datagram>& into) const {
  datagram rest = opened(received);
  const std::size_t size = segment_size_of(received.msg_hdr);
  for (; size > 0 && rest.data.size() > size; rest.full_size -= size) {
    into.push_back({rest.data.first(size), size, rest.from});
    rest.data = rest.data.subspan(size);
  }
  into.push_back(rest);
}

}  // namespace ringlet::net::detail
