#include <ringlet/log.hpp>
#include <ringlet/net/serve.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/task_group.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <system_error>

namespace ringlet::net {
namespace {

using namespace std::chrono_literals;

bool is_shortage(std::error_code error) {
  return error == std::errc::too_many_files_open ||
         error == std::errc::too_many_files_open_in_system || error == std::errc::no_buffer_space ||
         error == std::errc::not_enough_memory;
}

std::string name_of(const tcp_listener& listener) { return listener.local_endpoint().to_string(); }
std::string name_of(const unix_listener& listener) { return listener.address(); }

/// Paces the retries while descriptors or memory are short. Nothing signals when they are back.
class shortage {
 public:
  delay note(const std::string& address, std::error_code error) {
    const clock::time_point now = clock::now();
    // A server at its limit runs short after every connection, and that is one episode.
    if (!last_seen_ || now - *last_seen_ > 1min)
      report("cannot accept on " + address + ": " + error.message() +
             "; connections will wait until there is room (see ulimit -n)");
    last_seen_ = now;
    return pause_ = std::clamp<clock::duration>(2 * pause_, 1ms, 100ms);
  }

  void eased() { pause_ = {}; }

 private:
  std::optional<clock::time_point> last_seen_;
  clock::duration pause_{};
};

template <class Handler, class Stream>
void start_handler(task_group& connections, const Handler& handler, Stream peer,
                   const event& draining) {
  try {
    connections.spawn(handler(std::move(peer), draining));
  } catch (...) {
    report("a connection's handler threw", std::current_exception());
  }
}

/// Owns the listener, so that the port closes as soon as this is cancelled.
template <class Listener, class Handler>
task<> accept_all(Listener listener, task_group& connections, const Handler& handler,
                  std::size_t limit, event& draining) {
  const auto set = [](event* begun) { begun->set(); };
  const std::unique_ptr<event, decltype(set)> when_accepting_ends(&draining, set);
  shortage short_of_room;
  for (;;) {
    co_await connections.fewer_than(limit);
    auto peer = co_await listener.accept();
    if (peer) {
      short_of_room.eased();
      start_handler(connections, handler, std::move(*peer), draining);
    } else if (is_shortage(peer.error())) {
      co_await sleep_for(short_of_room.note(name_of(listener), peer.error()));
    } else {
      throw std::system_error(peer.error(), "cannot accept on " + name_of(listener));
    }
  }
}

template <class Listener, class Handler>
task<> serve_on(Listener listener, Handler handler, serve_options options) {
  if (options.max_connections == 0) throw std::invalid_argument("max_connections must not be 0");
  const group_options independent{.member_throws = on_exception::report, .grace = options.drain};
  event draining;
  co_await with_group(independent, [&](task_group& connections) {
    return accept_all(std::move(listener), connections, handler, options.max_connections, draining);
  });
}

}  // namespace

task<> serving::run(tcp_listener listener, handler<tcp_stream> answer, serve_options options) {
  return serve_on(std::move(listener), std::move(answer), options);
}

task<> serving::run(unix_listener listener, handler<unix_stream> answer, serve_options options) {
  return serve_on(std::move(listener), std::move(answer), options);
}

}  // namespace ringlet::net
