#pragma once

#include <ringlet/event.hpp>
#include <ringlet/semaphore.hpp>

#include "extensions/port.hpp"
#include "extensions/state/agenda.hpp"
#include "extensions/state/store.hpp"
#include "readers.hpp"

#include <memory>
#include <mutex>

namespace ringlet::gossip::detail::replication {

/// Keeps a node's store in step with its peers'. An owner tells everybody of its changes; hashes
/// that are sent to random peers reveal what was missed; and whoever lacks something fetches it.
///
/// Cancelling any of its tasks ends that at once, and leaves the store whole.
class replicator final : public extension {
 public:
  explicit replicator(extension_port port);

  result<> write(std::string_view key, std::optional<std::string_view> value);
  std::optional<std::string> read(std::string_view owner, std::string_view key);
  state_subscription watch();

  task<> run() override;
  void on_stop() noexcept override;
  void on_peer(const std::string& name, bool is_present) override;
  bool on_datagram(const sender_id& from, std::string_view payload) override;
  task<> on_channel(sender_id from, channel_to_peer& caller) override;

 private:
  const profile& timing() const noexcept { return port_.options().timing; }

  // These are called under the lock.
  void tell_readers(std::string_view owner, std::string_view key,
                    std::optional<std::string_view> value);
  void hurry();
  void compare(std::string_view peer, const summary& theirs);
  bool is_wanted(const head& offered);
  void follow(const head& news);
  store::verdict absorb(const update& next);

  std::optional<std::string> take_announcement();
  task<> keep_announcing();
  task<> keep_comparing();

  // The channels' side, in transfers.cpp. What yields a bool says if it went well.
  task<> keep_surveying();
  task<> keep_following();
  task<bool> call(const std::string& peer, std::optional<head> lead);
  task<bool> fetch(const std::string& peer, std::optional<head> lead);
  std::vector<head> choose(const std::string& peer, const std::vector<head>& offered,
                           bool is_digest);
  task<bool> take_updates(channel_to_peer& from);
  task<> give_updates(channel_to_peer& to, std::vector<head> wanted);
  task<bool> send(channel_to_peer& to, std::string message) const;
  task<std::optional<state_message>> receive(channel_to_peer& from) const;

  /// Those that find none free fetch from the members that were served before them.
  static constexpr std::size_t large_transfers_at_once = 4;

  extension_port port_;
  semaphore large_transfers_{large_transfers_at_once};
  event in_use_;

  /// They all have the empty topic.
  const std::shared_ptr<reader_set<state_entry>> readers_ =
      std::make_shared<reader_set<state_entry>>(state_limits::unread_changes);

  std::mutex mutex_;  ///< Guards all below, and the resetting of the events.
  store store_;
  agenda agenda_;
  position announced_;
  unsigned hurried_rounds_ = 0;
  event own_changed_, stirred_, has_mismatch_, has_leads_;
};

}  // namespace ringlet::gossip::detail::replication
