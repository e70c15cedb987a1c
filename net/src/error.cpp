#include <ringlet/net/error.hpp>

#include <string>

namespace ringlet::net {
namespace {

const char* describe(net_errc error) {
  switch (error) {
    case net_errc::missing_port:
      return "The port is missing: write host:port";
    case net_errc::bad_port:
      return "The port is not a number from 0 to 65535";
    case net_errc::missing_host:
      return "The host is missing: write host:port";
    case net_errc::bad_host_name:
      return "A host name is up to 253 ASCII letters, digits, '-' and '_', in parts of 1 to 63 "
             "with dots between them";
    case net_errc::bad_brackets:
      return "An IPv6 address, and nothing else, goes in brackets: write [address]:port";
    case net_errc::no_endpoints:
      return "There is no endpoint to connect to";
    case net_errc::bad_path:
      return "The Unix socket's address is empty, or its path holds a zero byte";
    case net_errc::path_too_long:
      return "The Unix socket's path or name is longer than 107 bytes";
    case net_errc::not_a_socket:
      return "The path is taken by a file that is not a socket";
    case net_errc::message_too_long:
      return "The message is longer than its limit";
    case net_errc::empty_delimiter:
      return "The delimiter is empty";
    case net_errc::bad_prefix_size:
      return "A frame's length prefix must have from 1 to 8 bytes";
    case net_errc::break_in_line:
      return "The text of a line holds a CR or an LF";
  }
  return "Unknown error";
}

struct net_category final : std::error_category {
  const char* name() const noexcept override { return "ringlet.net"; }
  std::string message(int code) const override { return describe(static_cast<net_errc>(code)); }
};

}  // namespace

std::error_code make_error_code(net_errc error) noexcept {
  static const net_category instance;
  return {static_cast<int>(error), instance};
}

}  // namespace ringlet::net
