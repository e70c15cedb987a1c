// Sends each line that a client writes to every client, until SIGTERM or SIGINT.
#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/buffered_writer.hpp>
#include <ringlet/net/tcp.hpp>
#include <ringlet/ringlet.hpp>

#include "printable.hpp"
#include "server_flags.hpp"

#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace {

namespace net = ringlet::net;

constexpr std::size_t longest_line = 4096;
constexpr std::size_t lines_per_millisecond = 64;

// The room keeps this many lines for the clients that are behind, and never waits for one. Each
// line exists once, however many clients there are.
constexpr std::size_t lines_kept = 8192;
using shared_line = std::shared_ptr<const std::string>;
using chat_room = ringlet::broadcast_sender<shared_line>;

// From one client to the room. `notices` go back to that client alone.
ringlet::task<> publish(net::tcp_stream& client, const chat_room& room,
                        ringlet::sender<std::string> notices) {
  net::buffered_reader in(client);
  for (std::size_t count = 1;; ++count) {
    const net::read_result read = co_await in.read_line(longest_line);
    if (read.error() == net::net_errc::message_too_long) {
      static_cast<void>(notices.try_send("* dropped a line of more than " +
                                         std::to_string(longest_line) + " bytes"));
      if (!co_await in.skip_until("\n")) break;
    } else if (const auto line = read.value_or(std::nullopt)) {
      room.send(std::make_shared<const std::string>(examples::printable(*line))).value();
    } else {
      break;
    }
    // Or a flood would leave behind even the clients that do read.
    if (count % lines_per_millisecond == 0)
      co_await ringlet::sleep_for(std::chrono::milliseconds(1));
  }
  notices.close();
}

// From the room to one client, until it has stopped talking and has caught up. If the client does
// not read, this task waits in a write, and nobody waits for this task.
ringlet::task<> deliver(net::tcp_stream& client, ringlet::broadcast_receiver<shared_line> inbox,
                        ringlet::receiver<std::string> notices) {
  net::buffered_writer out(client);
  for (bool leaving = false;;) {
    // Lines that are waiting go out together, and the flush comes when there are no more.
    ringlet::result<shared_line> line = inbox.try_receive();
    if (line.error() == ringlet::errc::channel_empty) {
      if (!co_await out.flush() || leaving) co_return;
      auto next = co_await ringlet::select(inbox.receive(), notices.receive());
      if (next.index() == 0) {
        line = std::get<0>(next);
      } else if (const auto& notice = std::get<1>(next)) {
        line = std::make_shared<const std::string>(*notice);
      } else {
        leaving = true;
        continue;
      }
    }
    // The only error left is `lagged`.
    const std::string_view text = line ? std::string_view(**line) : "* you missed some lines";
    if (!co_await out.write_line(text)) co_return;
  }
}

ringlet::task<> chat(net::tcp_stream client, const chat_room& room) {
  auto [to_client, notices] = ringlet::make_channel<std::string>(1);
  co_await ringlet::when_all(publish(client, room, std::move(to_client)),
                             deliver(client, room.subscribe(), std::move(notices)));
}

}  // namespace

int main(int argc, char** argv) try {
  const auto flags = examples::parse_flags("Sends each line to every client.", argc, argv);
  const chat_room room = ringlet::make_broadcast<shared_line>(lines_kept).first;
  const auto join = [&room](net::tcp_stream client) { return chat(std::move(client), room); };

  ringlet::signal_set stop{SIGINT, SIGTERM};
  ringlet::runtime(flags.runtime)
      .block_on(
          ringlet::when_any(net::serve(examples::listen(flags), join, flags.serving), stop.next()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "chat-server: %s\n", error.what());
  return 1;
}
