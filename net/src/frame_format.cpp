#include <ringlet/net/frame_format.hpp>

#include <cstdint>

namespace ringlet::net {

result<std::string> frame_format::encode(std::size_t length) const {
  if (!is_valid()) return net_errc::bad_prefix_size;
  if (!admits(length)) return net_errc::message_too_long;
  std::string prefix(prefix_size, '\0');
  encode_into(prefix.data(), length);
  return prefix;
}

void frame_format::encode_into(char* prefix, std::size_t length) const noexcept {
  for (std::size_t index = 0; index < prefix_size; ++index, length >>= 8)
    prefix[order == std::endian::big ? prefix_size - 1 - index : index] = static_cast<char>(length);
}

result<std::size_t> frame_format::decode(std::string_view prefix) const {
  if (!is_valid() || prefix.size() != prefix_size) return net_errc::bad_prefix_size;
  std::uint64_t length = 0;
  for (std::size_t index = 0; index < prefix_size; ++index) {
    const char digit = prefix[order == std::endian::big ? index : prefix_size - 1 - index];
    length = (length << 8) | static_cast<unsigned char>(digit);
  }
  if (length > limit) return net_errc::message_too_long;
  return static_cast<std::size_t>(length);
}

}  // namespace ringlet::net
