#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/result.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace ringlet::gossip {

/// An AES key that the members of a cluster share. Whoever has it can speak for any member.
class key {
 public:
  /// From base64, as `serf keygen` prints it. White space around it is ignored. This and the next
  /// fail with `gossip_errc::bad_key` unless it makes 16, 24 or 32 bytes.
  static result<key> parse(std::string_view base64);
  static result<key> from_bytes(io::bytes secret);

  /// 32 bytes from the system's secure source.
  static key generate();

  key(const key&) = default;
  key& operator=(const key&) = default;

  /// Wipes this copy.
  ~key();

  std::string to_base64() const;
  std::span<const std::byte> bytes() const noexcept { return {secret_.data(), size_}; }

  bool operator==(const key&) const = default;

 private:
  key() = default;

  std::array<std::byte, 32> secret_{};
  std::size_t size_ = 0;
};

}  // namespace ringlet::gossip
