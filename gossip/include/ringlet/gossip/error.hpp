#pragma once

#include <cstdint>
#include <system_error>
#include <type_traits>

namespace ringlet::gossip {

enum class gossip_errc : std::uint8_t {
  // Of options and arguments.
  bad_name = 1,
  bad_label,
  bad_timing,
  bad_versions,
  bad_event_capacity,
  bad_key,  ///< It is not base64, or not 16, 24 or 32 bytes.
  too_many_keys,
  unknown_key,
  key_in_use,
  no_key_ring,    ///< The node started without a key.
  needs_key,      ///< The address is not loopback, and plaintext was not chosen.
  needs_address,  ///< There is no address that others could reach it at.
  meta_too_long,
  message_too_long,
  empty_message,
  queue_full,
  unknown_member,
  bad_topic,
  bad_state_key,
  state_too_large,
  bad_value_name,
  bad_value,  ///< NaN, infinite or out of range.
  too_many_values,
  stopped,  ///< The node has left or stopped.

  // Of a join, or another exchange with a peer.
  no_seeds,  ///< There is none but the node itself.
  name_taken,
  join_refused,
  incompatible_versions,
  no_answer,  ///< The peer hung up, as it does if its label differs.
  wrong_label,
  wrong_key,
  peer_encrypts,
  peer_is_plaintext,
  peer_failed,  ///< It answered with an error.
  malformed,
};

std::error_code make_error_code(gossip_errc error) noexcept;

}  // namespace ringlet::gossip

template <>
struct std::is_error_code_enum<ringlet::gossip::gossip_errc> : std::true_type {};
