// The tasks of a node. Cancelling any of them unwinds it at once.
#pragma once

#include <ringlet/net/tcp_stream.hpp>
#include <ringlet/task_group.hpp>

#include "membership/engine.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace ringlet::gossip::detail {

// datagrams.cpp
task<> keep_receiving(engine& node, task_group& errands);
task<> keep_sending(engine& node);
task<> keep_gossiping(engine& node);

// probing.cpp
task<> keep_probing(engine& node);
task<> keep_judging(engine& node);

/// Another member's indirect ping, with its text copied.
struct favour {
  std::uint32_t number;
  std::string target_name;
  net::endpoint target;
  net::endpoint requester;
  bool wants_nack;
  bool check_port;
};
task<> probe_for_another(engine& node, favour asked);

/// Whether the node of that name answers one datagram.
task<bool> answers_ping(engine& node, std::string name, net::endpoint at);

// exchanges.cpp
task<> answer_stream(engine& node, net::tcp_stream peer);
task<> keep_exchanging(engine& node);
task<> keep_reconnecting(engine& node);

/// Push/pull.
task<result<>> exchange_members(engine& node, net::endpoint peer, bool joining);

// joining.cpp
task<result<std::size_t>> join_seeds(engine& node, std::vector<std::string> seeds, delay patience);

}  // namespace ringlet::gossip::detail
