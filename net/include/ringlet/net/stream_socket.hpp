#pragma once

#include <ringlet/error.hpp>
#include <ringlet/io/socket.hpp>

#include <utility>

namespace ringlet::net {

/// What TCP and Unix connections have in common. Destroying one closes it.
///
/// One task may read while another sends, on any workers. Several that read are served in turn,
/// and so are several that send, whose bytes never interleave. `io::socket` says what each
/// operation yields and what cancelling it does: none of them loses a byte.
class stream_socket : protected io::socket {
 public:
  explicit stream_socket(io::socket connected) noexcept : socket(std::move(connected)) {}

  using socket::read_exact;
  using socket::read_some;
  using socket::receive;
  using socket::send;
  using socket::send_file;
  using socket::send_vectored;
  using socket::shutdown_send;

  using socket::close;

  using socket::option;
  using socket::set_option;
};

}  // namespace ringlet::net
