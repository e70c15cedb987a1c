// A key-value server that speaks Redis's protocol. This file has all of its I/O: `requests` cuts
// bytes into commands, `execute` carries one out on the `store`, and `replies` gathers the answers.
#include <ringlet/net/hang_up.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "commands.hpp"
#include "server_flags.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>

namespace {

namespace net = ringlet::net;
using ringlet::task;
using namespace std::chrono_literals;

constexpr std::size_t most_gathered_replies = std::size_t{64} << 10;
constexpr std::size_t most_read_ahead = std::size_t{16} << 20;

/// A send that takes this long waits for the client.
constexpr auto slow_send = 10ms;

/// In a shutdown, a client that sends nothing for this long has no request on the way.
constexpr auto quiet_time = 100ms;

/// One client. All its progress is kept here and not in a task, so a task can be cancelled at any
/// await and another can go on from there.
class session {
 public:
  session(net::tcp_stream& peer, kv::store& data, kv::budget& buffers) noexcept
      : peer_(peer), data_(data), in_(buffers), out_(buffers) {}

  /// Answers requests until the client or the connection ends.
  task<> run() {
    while (co_await answer_received()) take(co_await peer_.receive());
  }

  /// The same, but only until the client pauses or `last_call` has come.
  task<> finish(ringlet::clock::time_point last_call) {
    while (co_await answer_received()) {
      const auto deadline = std::min(last_call, ringlet::clock::now() + quiet_time);
      auto chunk = co_await ringlet::timeout(deadline, peer_.receive());
      if (!chunk && deadline < last_call) co_return;
      take(std::move(chunk));
    }
  }

 private:
  void take(ringlet::result<ringlet::io::chunk> chunk) {
    if (chunk && !chunk->empty()) {
      in_.append(std::move(*chunk));
    } else {
      is_reading_ = false;
    }
  }

  /// Yields false once the connection is over.
  task<bool> answer_received() {
    // A pipeline's replies go out together, and no request is carried out while they are stuck.
    for (execute_some(); !out_.empty(); execute_some()) {
      note(co_await ringlet::timeout(slow_send, peer_.send(out_.text())));
      if (!out_.empty() && !is_broken_) co_await ringlet::when_any(send_rest(), read_ahead());
      if (is_broken_) co_return false;
    }
    if (is_reading_) co_return true;
    co_await net::hang_up(peer_);
    co_return false;
  }

  void execute_some() {
    kv::batch batch;
    while (may_execute() && in_.peek(batch)) {
      kv::prefetch(batch, data_);
      for (std::size_t i = 0; i < batch.size() && may_execute(); ++i) {
        if (!kv::execute(batch[i], data_, out_)) take_no_more_requests();
        in_.pop(batch.bytes_of(i));
      }
    }
    if (may_execute() && !in_.failure().empty()) {
      out_.error(std::string(in_.failure()));
      take_no_more_requests();
    }
  }

  bool may_execute() const noexcept { return is_executing_ && out_.size() < most_gathered_replies; }
  void take_no_more_requests() noexcept { is_executing_ = is_reading_ = false; }

  /// A send that was cut short says how far it got, and the rest stays in `out_`.
  void note(const ringlet::io::send_result& outcome) {
    out_.pop(outcome.sent());
    is_broken_ = !outcome && outcome.error() != std::errc::timed_out &&
                 outcome.error() != std::errc::operation_canceled;
  }

  task<> send_rest() { note(co_await peer_.send(out_.text())); }

  /// Many clients write a whole pipeline before they read. Only sending would deadlock.
  task<> read_ahead() {
    while (is_reading_ && in_.has_room(most_read_ahead)) take(co_await peer_.receive());
    co_await ringlet::sleep_for(ringlet::delay::forever());
  }

  net::tcp_stream& peer_;
  kv::store& data_;
  kv::requests in_;
  kv::replies out_;
  bool is_reading_ = true;
  bool is_executing_ = true;
  bool is_broken_ = false;
};

}  // namespace

int main(int argc, char** argv) try {
  std::uint32_t mebibytes = 1024;
  const examples::server_flags flags = examples::parse_flags(
      "A key-value server that speaks Redis's protocol.", argc, argv,
      {{"--max-memory", "MiB for keys and values, and as many for clients' buffers", &mebibytes}});
  kv::store data(std::size_t{mebibytes} << 20);
  kv::budget buffers(data.most_bytes());

  // One task runs for each client. `serve` sets `draining` when the server is to stop.
  const auto talk = [&](net::tcp_stream peer, const ringlet::event& draining) -> task<> {
    session client(peer, data, buffers);
    const auto [has_ended, is_draining] = co_await ringlet::when_any(client.run(), draining.wait());
    // Half of the drain is left for the last replies to go out.
    if (!has_ended)
      co_await client.finish(ringlet::clock::now() + (flags.serving.drain.length() / 2));
  };

  // A signal wins the race and cancels the other two.
  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime(flags.runtime)
      .block_on(ringlet::when_any(net::serve(examples::listen(flags), talk, flags.serving),
                                  data.free_expired_keys(), stop.next()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kv-server: %s\n", error.what());
  return 1;
}
