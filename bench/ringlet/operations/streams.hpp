// Traffic over any kind of stream. Both ends are in this process.
#pragma once

#include <ringlet/net/unix_stream.hpp>
#include <ringlet/when_all.hpp>

#include "workloads.hpp"

#include <string>

namespace bench {

/// Returns the second one's value.
task<long> beside(auto helper, task<long> counted) {
  co_return std::get<1>(co_await ringlet::when_all(std::move(helper), std::move(counted)));
}

task<> echo(auto& peer, long bytes) {
  while (bytes > 0) {
    const ringlet::io::chunk chunk = (co_await peer.receive()).value();
    if (chunk.empty()) co_return;
    bytes -= static_cast<long>(chunk.size());
    (co_await peer.send(chunk)).value();
  }
}

task<long> ask(auto& peer, long count, int size) {
  const std::string question(size, 'x');
  std::string answer(size, ' ');
  long right = 0;
  for (long i = 0; i < count; ++i) {
    (co_await peer.send(question)).value();
    (co_await peer.read_exact(answer)).value();
    right += answer == question;
  }
  co_return right;
}

task<long> round_trips(auto ends, long count, int size) {
  co_return co_await beside(echo(ends.second, count * size), ask(ends.first, count, size));
}

task<> pour(auto& peer, long bytes, int at_once) {
  const std::string data(at_once, 'x');
  for (; bytes > 0; bytes -= at_once)
    (co_await peer.send(std::string_view(data).substr(0, bytes))).value();
  (co_await peer.shutdown_send()).value();
}

/// Receives to the end, and returns how many units arrived.
task<long> drain(auto& peer, long unit) {
  long bytes = 0;
  while (const std::size_t size = (co_await peer.receive()).value().size())
    bytes += static_cast<long>(size);
  co_return bytes / unit;
}

task<long> one_way(auto ends, long count, int unit, int at_once) {
  co_return co_await beside(pour(ends.first, count * unit, at_once), drain(ends.second, unit));
}

inline auto unix_pair() { return ringlet::net::unix_stream::pair().value(); }

}  // namespace bench
