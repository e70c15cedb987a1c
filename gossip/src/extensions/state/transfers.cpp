// Fetching state over channels, and serving it.
#include <ringlet/sleep.hpp>
#include <ringlet/timeout.hpp>

#include "extensions/state/replicator.hpp"

namespace ringlet::gossip::detail::replication {

task<bool> replicator::send(channel_to_peer& to, std::string message) const {
  const result<> sent = co_await timeout(timing().stream_timeout, to.send(message));
  co_return static_cast<bool>(sent);
}

task<std::optional<state_message>> replicator::receive(channel_to_peer& from) const {
  const result<std::string_view> bytes = co_await timeout(timing().stream_timeout, from.receive());
  if (!bytes) co_return std::nullopt;
  std::optional<state_message> message = decode(*bytes);
  if (!message) port_.count_invalid();
  co_return message;
}

task<> replicator::keep_surveying() {
  for (;;) {
    co_await has_mismatch_.wait();
    std::optional<std::string> peer;
    {
      const std::scoped_lock guard(mutex_);
      has_mismatch_.reset();
      peer = agenda_.take_mismatch(store_.hash());
      if (!peer) continue;
      agenda_.begin_call(*peer);
    }
    // While keys keep changing, hashes differ often without anything having been lost.
    const bool was_worth_it = co_await call(*peer, std::nullopt);
    co_await sleep_for(was_worth_it ? timing().gossip_interval : timing().probe_interval);
  }
}

task<> replicator::keep_following() {
  for (;;) {
    co_await has_leads_.wait();
    std::optional<agenda::lead> next;
    head news;
    {
      const std::scoped_lock guard(mutex_);
      next = agenda_.take_lead();
      if (!next) {
        has_leads_.reset();
        continue;
      }
      news = {next->owner, next->at, next->weight};
      if (!is_wanted(news)) continue;
      agenda_.begin_call(next->owner);
    }
    co_await call(next->owner, news);
  }
}

task<bool> replicator::call(const std::string& peer, std::optional<head> lead) {
  const bool went_well = co_await fetch(peer, lead);
  const std::scoped_lock guard(mutex_);
  agenda_.end_call(peer);
  has_leads_.set();
  co_return went_well;
}

/// Without a lead, it asks what the peer has.
task<bool> replicator::fetch(const std::string& peer, std::optional<head> lead) {
  // Long enough for one lost SYN; after that another peer is the better bet.
  const clock::duration patience = std::min(timing().stream_timeout, 3 * timing().probe_interval);
  result<channel_to_peer> channel = co_await timeout(patience, port_.connect(peer));
  if (!channel) co_return false;

  std::vector<head> offered;
  if (lead) {
    offered.push_back(*lead);
  } else {
    if (!co_await send(*channel, encode(survey{}))) co_return false;
    std::optional<state_message> answer = co_await receive(*channel);
    digest* theirs = answer ? std::get_if<digest>(&*answer) : nullptr;
    if (answer && !theirs) port_.count_invalid();
    if (!theirs) co_return false;
    offered = std::move(theirs->heads);
  }
  const request wanted{choose(peer, offered, !lead)};
  if (wanted.heads.empty()) co_return false;
  if (!co_await send(*channel, encode(wanted))) co_return false;
  co_return co_await take_updates(*channel);
}

std::vector<head> replicator::choose(const std::string& peer, const std::vector<head>& offered,
                                     bool is_digest) {
  const std::scoped_lock guard(mutex_);
  std::vector<head> chosen;
  std::uint64_t their_hash = 0;
  bool has_news = false;
  for (const head& each : offered) {
    their_hash += hash_of(each);
    if (each.owner == port_.self().name && each.at.is_after(store_.head_of(each.owner).at)) {
      random_generator random;
      store_.outbid(each.at, random);
      own_changed_.set();
    }
    if (!is_wanted(each)) continue;
    has_news = true;
    if (agenda_.claim(each.owner, peer)) chosen.push_back(store_.head_of(each.owner));
  }
  if (is_digest && !has_news) agenda_.note_fruitless(their_hash, store_.hash());
  return chosen;
}

task<bool> replicator::take_updates(channel_to_peer& from) {
  for (std::string assembled;;) {
    const std::optional<state_message> message = co_await receive(from);
    if (!message) co_return false;
    if (const auto* end = std::get_if<finish>(&*message)) {
      const std::scoped_lock guard(mutex_);
      if (end->was_busy) hurry();
      co_return true;
    }
    const auto* part = std::get_if<piece>(&*message);
    if (!part || assembled.size() + part->bytes.size() > heaviest_update) break;
    assembled += part->bytes;
    if (!part->is_last) continue;

    const std::optional<update> whole = decode_as<update>(assembled);
    if (!whole) break;
    const std::scoped_lock guard(mutex_);
    if (absorb(*whole) == store::verdict::refused) break;
    assembled.clear();
  }
  port_.count_invalid();
  co_return false;
}

task<> replicator::on_channel(sender_id /*from*/, channel_to_peer& caller) {
  std::optional<state_message> message = co_await receive(caller);
  if (message && std::holds_alternative<survey>(*message)) {
    std::string answer;
    {
      const std::scoped_lock guard(mutex_);
      answer = encode(digest{store_.heads()});
    }
    if (!co_await send(caller, std::move(answer))) co_return;
    message = co_await receive(caller);
  }
  if (!message) co_return;
  if (request* wanted = std::get_if<request>(&*message)) {
    co_await give_updates(caller, std::move(wanted->heads));
  } else {
    port_.count_invalid();
  }
}

task<> replicator::give_updates(channel_to_peer& to, std::vector<head> wanted) {
  bool was_busy = false;
  for (const head& theirs : wanted) {
    permit turn;
    std::string bytes;
    {
      const std::scoped_lock guard(mutex_);
      std::optional<update> news = store_.update_for(theirs);
      if (!news) continue;
      if (news->payload_size() > longest_piece) {
        turn = large_transfers_.try_acquire();
        was_busy = was_busy || !turn;
        if (!turn) continue;
      }
      bytes = encode(std::move(*news));
    }
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view part = rest.substr(0, longest_piece);
      rest.remove_prefix(part.size());
      if (!co_await send(to, encode(piece{rest.empty(), part}))) co_return;
    }
  }
  co_await send(to, encode(finish{was_busy}));
}

}  // namespace ringlet::gossip::detail::replication
