#pragma once

#include <ringlet/io/bytes.hpp>

#include <array>
#include <cstdint>

namespace ringlet::detail::inet {

enum class option : std::uint8_t {
  reuse_address,
  reuse_port,
  keep_alive,
  send_buffer,
  receive_buffer,
  v6_only,
  keep_idle,
  keep_interval,
  keep_count,
  syn_count,
  user_timeout,
  most_unsent,
  segment_size,

  // These are only stored.
  broadcast,
  priority,
  no_delay,
  cork,
  quick_ack,
  coalesce,
  type_of_service,
  time_to_live,
  traffic_class,
  hop_limit,

  count,
};

/// What `setsockopt` has been told, with Linux's defaults, bounds and errors.
class socket_options {
 public:
  socket_options(int family, int type) noexcept;

  int operator[](option which) const noexcept { return values_[static_cast<std::size_t>(which)]; }
  bool resets_on_close() const noexcept { return resets_on_close_; }

  int set(int level, int name, io::bytes value) noexcept;
  int get(int level, int name, io::mutable_bytes value) const noexcept;

  /// Gives `getsockopt`'s answer, cut to the room that there is.
  static int answer(io::bytes found, io::mutable_bytes into) noexcept;

 private:
  /// The option's number, or a negated `errno`.
  int find(int level, int name) const noexcept;

  std::array<int, static_cast<std::size_t>(option::count)> values_{};
  bool is_v6_;
  bool is_tcp_;
  bool resets_on_close_ = false;
};

}  // namespace ringlet::detail::inet
