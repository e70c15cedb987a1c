#include "wire/compression.hpp"

#include <ringlet/gossip/error.hpp>

#include "wire/lzw.hpp"
#include "wire/message_type.hpp"
#include "wire/msgpack_map.hpp"

namespace ringlet::gossip::wire {

namespace {

constexpr std::uint8_t lzw_algorithm = 0;

/// The type byte, the map and the head of a long `Buf`.
constexpr std::size_t most_overhead = 17;

/// Below this, the few repeats in gossip do not pay for the overhead and for 9-bit codes.
constexpr std::size_t shortest_worth_trying = 200;

}  // namespace

void compress(std::string& message) {
  if (message.size() < shortest_worth_trying) return;
  const auto codes = lzw_compress(message, message.size() - most_overhead - 1);
  if (!codes) return;
  std::string shorter;
  shorter.reserve(most_overhead + codes->size());
  append_type(shorter, message_type::compressed);
  write_map(shorter, {{"Algo", lzw_algorithm}, {"Buf", *codes}});
  message.swap(shorter);
}

result<> expand(std::string_view message, std::size_t limit, std::string& out) {
  message.remove_prefix(1);
  std::uint8_t algorithm = lzw_algorithm;
  std::string_view codes;
  if (!read_map(message, {{"Algo", algorithm}, {"Buf", codes}}) || algorithm != lzw_algorithm)
    return gossip_errc::malformed;
  return lzw_expand(codes, limit, out);
}

}  // namespace ringlet::gossip::wire
