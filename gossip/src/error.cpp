#include <ringlet/gossip/error.hpp>

#include <string>

namespace ringlet::gossip {
namespace {

struct category final : std::error_category {
  const char* name() const noexcept override { return "ringlet.gossip"; }

  std::string message(int code) const override {
    switch (static_cast<gossip_errc>(code)) {
      case gossip_errc::bad_name:
        return "A member's name must have from 1 to 255 bytes";
      case gossip_errc::bad_label:
        return "A label must have at most 255 bytes";
      case gossip_errc::bad_timing:
        return "Intervals must be from 1 ms to 24 h, counts from 1 to 1,000, and the probe timeout "
               "shorter than the probe interval";
      case gossip_errc::bad_versions:
        return "The spoken delegate version must lie between the lowest and the highest";
      case gossip_errc::bad_event_capacity:
        return "The capacity for events must be from 1 to 2^24";
      case gossip_errc::bad_key:
        return "A key must be 16, 24 or 32 bytes, written in base64";
      case gossip_errc::too_many_keys:
        return "A key ring holds at most 16 keys";
      case gossip_errc::unknown_key:
        return "That key is not in the ring";
      case gossip_errc::key_in_use:
        return "The primary key cannot be removed: use another first";
      case gossip_errc::no_key_ring:
        return "A node that started without a key has no key ring";
      case gossip_errc::needs_key:
        return "Gossip beyond loopback needs a key, or the explicit choice of plaintext";
      case gossip_errc::needs_address:
        return "Others cannot reach a wildcard address: bind or advertise a specific one";
      case gossip_errc::meta_too_long:
        return "A member's meta must have at most 512 bytes";
      case gossip_errc::message_too_long:
        return "The message is longer than this way of sending allows";
      case gossip_errc::empty_message:
        return "An empty message would not be delivered";
      case gossip_errc::queue_full:
        return "Too many broadcasts are waiting to be gossiped";
      case gossip_errc::unknown_member:
        return "No live member has that name";
      case gossip_errc::bad_topic:
        return "A topic must have from 1 to 255 bytes";
      case gossip_errc::bad_state_key:
        return "A key of the replicated state must have from 1 to 255 bytes";
      case gossip_errc::state_too_large:
        return "A value may have 4 MiB, a member's state 32 MiB, and all members' together 1 GiB";
      case gossip_errc::bad_value_name:
        return "The name of an aggregate must have from 1 to 255 bytes";
      case gossip_errc::bad_value:
        return "A value to aggregate must be a number from -1e24 to 1e24";
      case gossip_errc::too_many_values:
        return "A cluster has at most 64 aggregates, and one that was cleared takes seconds to go";
      case gossip_errc::stopped:
        return "The node has left the cluster, or stopped";
      case gossip_errc::no_seeds:
        return "There is no seed to join but this node itself";
      case gossip_errc::name_taken:
        return "A live member at another address has this name";
      case gossip_errc::join_refused:
        return "The join was vetoed";
      case gossip_errc::incompatible_versions:
        return "The members have no protocol or delegate version in common; a Serf cluster needs "
               "Serf mode";
      case gossip_errc::no_answer:
        return "The peer hung up without an answer, as it does if its label differs";
      case gossip_errc::wrong_label:
        return "The peer has another label";
      case gossip_errc::wrong_key:
        return "The peer encrypts with a key that this node lacks";
      case gossip_errc::peer_encrypts:
        return "The peer encrypts, and this node has no key";
      case gossip_errc::peer_is_plaintext:
        return "The peer does not encrypt, and this node does";
      case gossip_errc::peer_failed:
        return "The peer answered with an error";
      case gossip_errc::malformed:
        return "The peer sent something that is not valid memberlist protocol";
    }
    return "Unknown error";
  }
};

}  // namespace

std::error_code make_error_code(gossip_errc error) noexcept {
  static const category instance;
  return {static_cast<int>(error), instance};
}

}  // namespace ringlet::gossip
