#include <ringlet/sim/world.hpp>

#include "sim/simulation.hpp"

#include <algorithm>

namespace ringlet::sim {

using detail::obstacle;

world::world(std::uint64_t seed, const world_options& options)
    : simulation_(new detail::simulation(seed, options)) {}

world::~world() { simulation_->end(); }

detail::machine& world::state_of(host member) const {
  if (&member.machine_->world != simulation_)
    throw std::invalid_argument("that host belongs to another world");
  return *member.machine_;
}

std::vector<detail::node_id> world::nodes_of(const std::vector<host>& hosts) const {
  std::vector<detail::node_id> nodes(hosts.size());
  std::ranges::transform(hosts, nodes.begin(), [this](host each) { return state_of(each).node; });
  return nodes;
}

host world::add_host(const std::string& name, const std::string& address) {
  return host(simulation_->add_machine(name, address));
}

host world::tester() const noexcept { return host(simulation_->tester()); }

void world::set_name(const std::string& name, const std::vector<host>& hosts) {
  std::vector<const detail::host_addresses*> addresses(hosts.size());
  std::ranges::transform(hosts, addresses.begin(),
                         [this](host each) { return &state_of(each).addresses; });
  simulation_->names.set_name(name, addresses);
}

void world::run_while(const std::function<bool()>& unfinished) {
  simulation_->run_while(unfinished);
}

void world::run_for(delay length) { simulation_->run_for(length); }

bool world::run_until(const std::function<bool()>& holds, delay limit, delay step) {
  if (step.length() == clock::duration::zero())
    throw std::invalid_argument("the step of run_until must be positive");
  for (clock::duration left = limit.length(); !holds(); left -= step.length()) {
    if (left <= clock::duration::zero()) return false;
    run_for(std::min(left, step.length()));
  }
  return true;
}

void world::set_links(const link& properties) { simulation_->net.set_default_link(properties); }

void world::set_link(host from, host to, const link& properties) {
  simulation_->net.set_link(state_of(from).node, state_of(to).node, properties);
}

void world::partition(const std::vector<host>& one_side, const std::vector<host>& other_side) {
  drop(one_side, other_side);
  drop(other_side, one_side);  // NOLINT(readability-suspicious-call-argument)
}

void world::drop(const std::vector<host>& from, const std::vector<host>& to) {
  simulation_->net.obstruct(nodes_of(from), nodes_of(to), obstacle::drop);
}

void world::reject(const std::vector<host>& from, const std::vector<host>& to) {
  simulation_->net.obstruct(nodes_of(from), nodes_of(to), obstacle::reject);
}

void world::heal() { simulation_->net.heal(); }

void world::heal(const std::vector<host>& one_side, const std::vector<host>& other_side) {
  simulation_->net.heal(nodes_of(one_side), nodes_of(other_side));
  simulation_->net.heal(nodes_of(other_side), nodes_of(one_side));
}

void world::reset_connections(host one, host other) {
  simulation_->net.reset_connections(state_of(one).node, state_of(other).node);
}

clock::duration world::elapsed() const noexcept {
  return simulation_->time.now() - detail::timeline::beginning;
}

traffic world::traffic() const { return simulation_->net.traffic(); }
traffic world::traffic(host sender) const {
  return simulation_->net.traffic(state_of(sender).node);
}

std::string world::dump_tasks() const { return simulation_->dump_tasks(); }

}  // namespace ringlet::sim
