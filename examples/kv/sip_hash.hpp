#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kv {

/// SipHash-1-3. A client who does not know the secret cannot pick keys that collide.
inline std::uint64_t sip_hash(std::string_view text,
                              const std::array<std::uint64_t, 2>& secret) noexcept {
  std::uint64_t a = secret[0] ^ 0x736f6d6570736575;
  std::uint64_t b = secret[1] ^ 0x646f72616e646f6d;
  std::uint64_t c = secret[0] ^ 0x6c7967656e657261;
  std::uint64_t d = secret[1] ^ 0x7465646279746573;
  const auto mix = [&] {
    a += b;
    c += d;
    b = std::rotl(b, 13) ^ a;
    d = std::rotl(d, 16) ^ c;
    a = std::rotl(a, 32) + d;
    c += b;
    b = std::rotl(b, 17) ^ c;
    d = std::rotl(d, 21) ^ a;
    c = std::rotl(c, 32);
  };
  const auto absorb = [&](std::uint64_t word) {
    d ^= word;
    mix();
    a ^= word;
  };

  std::uint64_t last = static_cast<std::uint64_t>(text.size()) << 56;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, &text.front(), sizeof word);
    absorb(word);
  }
  for (std::size_t i = 0; i < text.size(); ++i)
    last |= std::uint64_t{static_cast<unsigned char>(text[i])} << (8 * i);
  absorb(last);

  c ^= 0xff;
  for (int round = 0; round < 3; ++round) mix();
  return a ^ b ^ c ^ d;
}

}  // namespace kv
