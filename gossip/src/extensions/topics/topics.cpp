// The conversations of epidemic broadcast: links to neighbours, and the clock of the tree.
#include <ringlet/log.hpp>
#include <ringlet/random.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/task_group.hpp>
#include <ringlet/timeout.hpp>
#include <ringlet/when_any.hpp>

#include "extensions/port.hpp"
#include "extensions/topics/tree.hpp"
#include "readers.hpp"
#include "settling_lock.hpp"

#include <algorithm>
#include <set>

namespace ringlet::gossip {
namespace detail {
namespace {

using topics::tree;

constexpr std::size_t most_links = 64;
constexpr std::size_t most_unread = std::size_t{64} << 20;

/// About this many members rouse one that has joined.
constexpr std::size_t rousers = 8;

/// The only datagram: "broadcasts are in use, so open your links".
constexpr std::string_view rouse = "\x01";

bool is_valid_topic(std::string_view topic) noexcept {
  return !topic.empty() && topic.size() <= longest_topic;
}

/// The tasks' side of a link.
struct session {
  enum class role : std::uint8_t { chosen, spare, answered };

  session(std::string name, role why, tree::link_id link) noexcept
      : peer(std::move(name)), kind(why), id(link) {}

  const std::string peer;
  const role kind;
  const tree::link_id id;
  event has_output, is_over;
};

using shared_session = std::shared_ptr<session>;

class broadcaster final : public extension {
 public:
  explicit broadcaster(extension_port port)
      : port_(port), tree_(port.self(), timing(), clock::now()) {
    has_room_.set();
  }

  task<result<>> broadcast(std::string topic, std::string payload) {
    if (!is_valid_topic(topic)) co_return gossip_errc::bad_topic;
    if (payload.size() > longest_broadcast) co_return gossip_errc::message_too_long;
    for (;;) {
      // Waiting first lets a sender that always has room be cancelled, and others have their turn.
      co_await has_room_.wait();
      const access held(*this);
      if (is_closed_) co_return gossip_errc::stopped;
      if (chosen_.empty()) tree_.set_alone(port_.peer_count() == 0);
      if (!tree_.has_room()) {
        has_room_.reset();
        continue;
      }
      if (tree_.held() == 0) port_.send_to_all(rouse);
      activate();
      tree_.publish(std::move(topic), std::move(payload), clock::now());
      co_return {};
    }
  }

  topic_reader subscribe(std::string topic) {
    const std::error_code refusal =
        is_valid_topic(topic) ? std::error_code() : gossip_errc::bad_topic;
    return topic_reader(
        std::make_shared<reader_queue<topic_message>>(readers_, std::move(topic), refusal));
  }

  task<> run() override {
    co_await has_work_.wait();
    co_await with_group([this](task_group& tasks) -> task<> {
      for (;;) {
        std::vector<shared_session> fresh;
        const clock::time_point deadline = tick(fresh);
        warn_if_cut_off();
        for (shared_session& each : fresh) tasks.spawn(keep_calling(std::move(each)));
        std::ignore = co_await timeout(deadline, has_work_.wait());
      }
    });
  }

  void on_stop() noexcept override {
    const std::scoped_lock guard(mutex_);
    is_closed_ = true;
    has_room_.set();
    is_flushed_.set();
    readers_->close();
  }

  task<> before_leaving() override {
    {
      const access held(*this);
      if (port_.has_stopped()) co_return;
      is_closed_ = true;
      has_room_.set();
    }
    co_await is_flushed_.wait();
  }

  void on_peer(const std::string& name, bool is_present) override {
    const access held(*this);
    if (is_present) note_company();
    if (!is_active_) return;
    if (is_present && random_generator().below(port_.peer_count()) < rousers)
      port_.send(name, rouse);
    if (!is_present) end_sessions([&](const session& each) { return each.peer == name; });
    if (chosen_.empty()) tree_.set_alone(port_.peer_count() == 0);
  }

  void on_neighbours(const std::vector<std::string>& chosen) override {
    const access held(*this);
    chosen_ = chosen;
    tree_.set_alone(chosen.empty());
    end_sessions([&](const session& each) {
      return each.kind == session::role::chosen && !is_chosen(each.peer);
    });
    if (is_active_) call_chosen();
  }

  bool on_datagram(const sender_id& /*from*/, std::string_view payload) override {
    if (payload != rouse) return false;
    const access held(*this);
    activate();
    return true;
  }

  task<> on_channel(sender_id from, channel_to_peer& caller) override {
    shared_session answered;
    {
      const access held(*this);
      if (sessions_.size() >= most_links) co_return;
      note_company();
      activate();
      answered = open(std::string(from.name), session::role::answered, true);
    }
    co_await converse(*answered, caller);
    close(answered);
  }

 private:
  using access = settling_lock<broadcaster>;
  friend access;

  const profile& timing() const noexcept { return port_.options().timing; }

  // These take the lock themselves.

  /// Hands over the sessions that need a call, and returns when it is due again.
  clock::time_point tick(std::vector<shared_session>& fresh) {
    const access held(*this);
    const clock::time_point now = clock::now();
    tree_.tick(now, [this](std::string_view name) { return port_.is_peer(name); });
    end_sessions([this](const session& each) { return tree_.is_stuck(each.id); });
    if (tree_.held() > 0 && now >= next_outreach_) {
      next_outreach_ = now + timing().probe_interval;
      reach_out();
    }
    fresh.swap(uncalled_);
    has_work_.reset();
    deadline_ = tree_.next_tick();
    if (tree_.held() > 0) deadline_ = std::min(deadline_, next_outreach_);
    return deadline_;
  }

  void warn_if_cut_off() {
    {
      const std::scoped_lock guard(mutex_);
      if (std::exchange(was_cut_off_, tree_.is_cut_off()) || !was_cut_off_) return;
    }
    report("gossip: broadcasts cannot leave this node, since no member answers over TCP");
  }

  /// True if the neighbour had answered.
  bool close(const shared_session& ended) {
    const access held(*this);
    const bool was_heard = tree_.was_heard(ended->id);
    tree_.close(ended->id, clock::now());
    std::erase(sessions_, ended);
    return was_heard;
  }

  /// Calls a chosen neighbour again and again while it stays chosen, and a spare one once.
  task<> keep_calling(shared_session current) {
    const std::string peer = current->peer;
    const clock::duration shortest_pause = timing().gossip_interval / 16;
    for (clock::duration pause = shortest_pause;;) {
      const clock::time_point called_at = clock::now();
      co_await when_any(call(*current), current->is_over.wait());
      // A neighbour that answers and hangs up at once would do so again.
      const bool has_worked = close(current) && clock::now() - called_at > timing().gossip_interval;
      pause = has_worked ? shortest_pause : std::min(2 * pause, 2 * timing().probe_interval);
      if (current->kind == session::role::spare) co_return;
      co_await sleep_for(pause);

      const access held(*this);
      if (!is_chosen(peer)) {
        called_.erase(peer);
        co_return;
      }
      // It has failed once, so no sender waits for it until it answers.
      current = open(peer, session::role::chosen, false);
    }
  }

  task<> call(session& link) {
    result<channel_to_peer> channel = co_await port_.connect(link.peer);
    if (channel) co_await converse(link, *channel);
  }

  task<> converse(session& link, channel_to_peer& channel) {
    // A caller that lost power, and is owed nothing, would hold its place for ever.
    std::ignore = channel.stream().set_keep_alive(std::chrono::minutes(1));
    co_await when_any(keep_reading(link, channel), keep_writing(link, channel),
                      link.is_over.wait());
  }

  task<> keep_reading(const session& link, channel_to_peer& channel) {
    while (const result<std::string_view> bytes = co_await channel.receive()) {
      const std::optional<topics::frame> heard = topics::decode(*bytes);
      const access held(*this);
      if (heard && tree_.receive(link.id, *heard, clock::now())) continue;
      port_.count_invalid();
      co_return;
    }
  }

  task<> keep_writing(session& link, channel_to_peer& channel) {
    for (;;) {
      co_await link.has_output.wait();
      std::string bytes;
      {
        const access held(*this);
        link.has_output.reset();
        const topics::frame due = tree_.take_output(link.id, clock::now());
        for (const topics::section& each : due.sections) port_.count_copies(each.messages.size());
        bytes = topics::encode(due);
      }
      if (!co_await channel.send(bytes)) co_return;
    }
  }

  // The rest needs the lock.

  /// Delivers, and wakes the tasks that have work.
  void settle() {
    if (!is_active_) {
      if (is_closed_) is_flushed_.set();
      return;
    }
    for (const auto& [message, lost] : std::exchange(tree_.deliveries, {})) {
      if (message)
        readers_->deliver(message->topic, message, message->cost());
      else
        readers_->note_loss(lost);
    }
    for (const shared_session& each : sessions_)
      if (tree_.has_output(each->id)) each->has_output.set();
    if (!uncalled_.empty() || tree_.next_tick() < deadline_) has_work_.set();
    if (tree_.has_room()) has_room_.set();
    if (is_closed_ && tree_.is_flushed()) is_flushed_.set();
  }

  /// The news of the first peer comes a moment late, and what was sent meanwhile must count.
  void note_company() {
    if (!std::exchange(had_company_, true))
      tree_.deliver_from(clock::now() - timing().probe_timeout);
  }

  void activate() {
    if (!std::exchange(is_active_, true)) call_chosen();
  }

  bool is_chosen(const std::string& name) const { return std::ranges::count(chosen_, name) > 0; }

  void call_chosen() {
    for (const std::string& name : chosen_)
      if (called_.insert(name).second) uncalled_.push_back(open(name, session::role::chosen, true));
  }

  /// Finds those who slept through every rousing, and a way out if the neighbours do not answer.
  void reach_out() {
    const std::optional<std::string> peer = port_.random_peer();
    if (!peer) return;
    port_.send(*peer, rouse);
    const auto works = [this](const shared_session& each) { return tree_.was_heard(each->id); };
    const auto is_spare = [](const shared_session& each) {
      return each->kind == session::role::spare;
    };
    if (!is_chosen(*peer) && std::ranges::count_if(sessions_, works) < 2 &&
        std::ranges::count_if(sessions_, is_spare) < 2 && has_reached_out_)
      uncalled_.push_back(open(*peer, session::role::spare, false));
    has_reached_out_ = true;
  }

  shared_session open(std::string peer, session::role kind, bool awaited) {
    return sessions_.emplace_back(
        std::make_shared<session>(std::move(peer), kind, tree_.open(awaited, clock::now())));
  }

  void end_sessions(const auto& should_end) {
    for (const shared_session& each : sessions_)
      if (should_end(*each)) each->is_over.set();
  }

  const extension_port port_;
  const std::shared_ptr<reader_set<topic_message>> readers_ =
      std::make_shared<reader_set<topic_message>>(most_unread);
  event has_work_, has_room_, is_flushed_;

  std::mutex mutex_;
  tree tree_;
  std::vector<std::string> chosen_;
  std::set<std::string> called_;  ///< Those that have a `keep_calling`, or are about to.
  std::vector<shared_session> sessions_;
  std::vector<shared_session> uncalled_;
  clock::time_point deadline_ = clock::time_point::max();
  clock::time_point next_outreach_;
  bool is_active_ = false;  ///< Some member has broadcast.
  bool is_closed_ = false;
  bool had_company_ = false;
  bool was_cut_off_ = false;
  bool has_reached_out_ = false;  ///< At the first time, the links are only just opening.
};

task<result<>> broadcast_in(std::shared_ptr<engine> node, std::string topic, std::string payload) {
  co_return co_await node->extension_for<broadcaster>(service::topics)
      .broadcast(std::move(topic), std::move(payload));
}

}  // namespace

std::unique_ptr<extension> make_topics(extension_port port) {
  return std::make_unique<broadcaster>(port);
}

}  // namespace detail

template class reader<topic_message>;

task<result<>> node::broadcast(std::string topic, std::string payload) {
  return detail::broadcast_in(engine(), std::move(topic), std::move(payload));
}

topic_reader node::subscribe(std::string topic) {
  return engine()
      ->extension_for<detail::broadcaster>(detail::service::topics)
      .subscribe(std::move(topic));
}

}  // namespace ringlet::gossip
