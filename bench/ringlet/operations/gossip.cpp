// What one member of a cluster of two tells the other.
#include <ringlet/gossip/node.hpp>

#include "streams.hpp"

namespace bench {
namespace {

using ringlet::gossip::node;

task<node> start(std::string name) {
  ringlet::gossip::node_options options{.name = std::move(name),
                                        .bind = ringlet::net::endpoint::loopback(0)};
  co_return (co_await node::start(std::move(options))).value();
}

task<std::pair<node, node>> cluster() {
  node from = co_await start("from");
  node to = co_await start("to");
  std::vector<std::string> seeds{to.self().address.to_string()};
  (co_await from.join(std::move(seeds))).value();
  co_return {std::move(from), std::move(to)};
}

template <task<ringlet::result<>> (node::*Send)(std::string, std::string)>
task<long> messages(long count) {
  auto [from, to] = co_await cluster();
  const std::string payload(message_size, 'x');
  long right = 0;
  for (long i = 0; i < count; ++i) {
    (co_await (from.*Send)("to", payload)).value();
    right += (co_await to.receive()).value().payload == payload;
  }
  co_return right;
}

task<long> keys(long count) {
  auto [from, to] = co_await cluster();
  auto changes = to.watch_state().changes;
  for (long i = 0; i < count; ++i)
    from.set(fmt::format("service/{}/{}", scrambled(i), i), std::string(piece_size, 'x')).value();
  long seen = 0;
  for (long i = 0; i < count; ++i) {
    const ringlet::gossip::state_entry change = (co_await changes.receive()).value();
    seen += to.get(change.owner, change.key).has_value();
  }
  co_return seen;
}

task<> publish(node& from, long count) {
  for (long i = 0; i < count; ++i)
    (co_await from.broadcast("news", std::string(message_size, 'x'))).value();
}

task<long> read(ringlet::gossip::topic_reader news, long count) {
  long whole = 0;
  for (long i = 0; i < count; ++i)
    whole += (co_await news.receive()).value().payload.size() == message_size;
  co_return whole;
}

task<long> topic(long count) {
  auto [from, to] = co_await cluster();
  co_return co_await beside(publish(from, count), read(to.subscribe("news"), count));
}

}  // namespace

workloads gossip_workloads() {
  return {{"gossip-send", messages<&node::send>},
          {"gossip-reliable", messages<&node::send_reliable>},
          {"gossip-keys", keys},
          {"gossip-topic", topic}};
}

}  // namespace bench
