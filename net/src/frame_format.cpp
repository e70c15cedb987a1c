#include <ringlet/net/frame_format.hpp>

namespace ringlet::net {

result<std::string> frame_format::encode(std::size_t length) const {
  if (!is_valid()) return net_errc::bad_prefix_size;
  if (!admits(length)) return net_errc::message_too_long;
  std::string prefix(prefix_size, '\0');
  encode_into(prefix.data(), length);
  return prefix;
}

}  // namespace ringlet::net
