#include "membership/engine.hpp"

#include <ringlet/log.hpp>
#include <ringlet/named.hpp>
#include <ringlet/net/serve.hpp>

#include "extensions/port.hpp"
#include "membership/conversations.hpp"
#include "readers.hpp"
#include "wire/limits.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::gossip::detail {
namespace {

/// The seconds since 2020, so that a restarted node outranks all that is said of its earlier life.
std::uint32_t first_incarnation() {
  constexpr std::chrono::sys_days epoch = std::chrono::year(2020) / 1 / 1;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(clock::wall_time() - epoch).count();
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(seconds, 2, UINT32_MAX / 2));
}

wire::alive first_alive(const node_options& options, const wire::address& place) {
  const auto [lowest, highest, spoken] = options.versions;
  return {.incarnation = first_incarnation(),
          .node = options.name,
          .place = place,
          .meta = options.meta,
          .speaks = {1, 5, 2, lowest, highest, spoken},
          .extensions = extensions_version};
}

}  // namespace

/// Keeps the engine alive for its tasks, and stops it if they end by themselves, as at a shutdown.
class engine::presence {
 public:
  explicit presence(std::shared_ptr<engine> of) noexcept : kept_(std::move(of)) {}
  presence(presence&&) = default;
  ~presence() {
    if (!kept_) return;
    kept_->stop();
    kept_->ended.set();
  }

  engine& operator*() const noexcept { return *kept_; }

 private:
  std::shared_ptr<engine> kept_;
};

engine::engine(node_options chosen, net::udp_socket port, const net::endpoint& advertised)
    : options(std::move(chosen)),
      life(clock::wall_time().time_since_epoch() / std::chrono::microseconds(1)),
      address(wire::address::of(advertised)),
      socket(std::move(port)),
      readers_(std::make_shared<reader_set<member_event>>(options.event_capacity)),
      layers_(std::make_shared<wire::envelope>(
          wire::envelope_options{options.label, options.keys, options.verify_incoming,
                                 options.verify_outgoing, options.compress})),
      state_(options, first_alive(options, address), layers_->datagram_budget(),
             random_generator()) {
  extensions = {make_topics({*this, service::topics}), make_state({*this, service::state}),
                make_aggregates({*this, service::aggregates})};
}

void engine::launch(const std::shared_ptr<engine>& self, net::tcp_listener listener) {
  const std::scoped_lock guard(self->mutex_);
  self->tasks_ = spawn(priority::high, named("gossip", run(presence(self), std::move(listener))));
}

task<> engine::run(presence running, net::tcp_listener listener) {
  engine& node = *running;
  const auto answer = [&node](net::tcp_stream peer) {
    return answer_stream(node, std::move(peer));
  };
  co_await with_group([&](task_group& tasks) -> task<> {
    tasks.spawn(keep_receiving(node, tasks));
    tasks.spawn(keep_sending(node));
    tasks.spawn(keep_gossiping(node));
    tasks.spawn(keep_probing(node));
    tasks.spawn(keep_judging(node));
    tasks.spawn(keep_exchanging(node));
    tasks.spawn(keep_reconnecting(node));
    tasks.spawn(keep_extensions_informed(node));
    for (const std::unique_ptr<extension>& each : node.extensions) tasks.spawn(each->run());
    co_await net::serve(std::move(listener), answer, {most_connections, clock::duration::zero()});
  });
}

void engine::stop() noexcept {
  if (const std::scoped_lock no_callback_runs(calling_); has_stopped_.exchange(true)) return;
  join_handle<> cancelled;
  socket.close();
  messages.close();
  for (const std::unique_ptr<extension>& each : extensions) each->on_stop();
  const std::scoped_lock guard(mutex_);
  readers_->close();
  cancelled = std::move(tasks_);
}

void engine::settle() {
  for (member_event& each : std::exchange(state_.events, {}))
    if (!readers_->is_empty())
      readers_->deliver("", std::make_shared<member_event>(std::move(each)), 1);
  if (state_.mail.has_due()) letters_due.set();
  if (state_.has_gossip()) gossip_due.set();
  if (state_.table.departed.size() > 0) some_departed.set();
  if (!state_.table.peer_changes.empty()) peers_changed.set();
  if (state_.next_deadline() < std::exchange(known_deadline_, state_.next_deadline()))
    deadline_moved.set();
}

bool engine::accepts(const wire::alive& news) const {
  if (!options.accept_member || news.node == options.name) return true;
  try {
    return call_application(options.accept_member, member_in(news));
  } catch (...) {
    report("gossip: accept_member threw", std::current_exception());
    return false;
  }
}

subscription engine::subscribe() {
  const std::scoped_lock guard(mutex_);
  return {state_.table.members(),
          member_reader(std::make_shared<reader_queue<member_event>>(readers_, ""))};
}

std::shared_ptr<const wire::envelope> engine::layers() {
  const std::scoped_lock guard(mutex_);
  return layers_;
}

std::size_t engine::longest_stream_payload(std::size_t beside) const noexcept {
  constexpr std::size_t head_and_seal = 128;
  if (options.keys.empty() || !options.verify_outgoing) return wire::longest_stream_payload;
  return wire::longest_sealed_frame - std::min(head_and_seal + beside, wire::longest_sealed_frame);
}

result<> engine::change_keys(const std::function<result<>(std::vector<key>&)>& edit) {
  const std::scoped_lock guard(mutex_);
  wire::envelope_options changed = layers_->options();
  if (changed.keys.empty()) return gossip_errc::no_key_ring;
  return edit(changed.keys).transform([&] {
    layers_ = std::make_shared<wire::envelope>(std::move(changed));
  });
}

}  // namespace ringlet::gossip::detail

template class ringlet::gossip::reader<ringlet::gossip::member_event>;
