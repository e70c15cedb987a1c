// Echo with libuv's callbacks. Each thread has its own loop and listener, and the kernel spreads
// connections over them.

#include <uv.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include "peers/echo_main.hpp"

namespace {

// A reply is written or copied before its read callback returns, so a loop needs one buffer.
using read_buffer = std::array<char, 65536>;

struct queued_write {
  uv_write_t request{};
  std::vector<char> bytes;
};

void check(int result, const char* what) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), what);
}

uv_stream_t* as_stream(uv_tcp_t* socket) { return reinterpret_cast<uv_stream_t*>(socket); }

uv_buf_t as_buffer(std::span<char> bytes) { return {.base = bytes.data(), .len = bytes.size()}; }

void disconnect(uv_stream_t* peer) {
  uv_close(reinterpret_cast<uv_handle_t*>(peer),
           [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
}

void start_reading(uv_stream_t* peer);

void on_written(uv_write_t* request, int status) {
  const std::unique_ptr<queued_write> finished(static_cast<queued_write*>(request->data));
  if (status < 0) {
    disconnect(request->handle);
  } else {
    start_reading(request->handle);
  }
}

// Reading stops meanwhile, so a client that does not read costs one buffer at most.
void write_later(uv_stream_t* peer, std::span<char> bytes) {
  uv_read_stop(peer);
  auto* write = new queued_write{.bytes = {bytes.begin(), bytes.end()}};
  write->request.data = write;
  const uv_buf_t buffer = as_buffer(write->bytes);
  if (uv_write(&write->request, peer, &buffer, 1, on_written) < 0) {
    delete write;
    disconnect(peer);
  }
}

void on_read(uv_stream_t* peer, ssize_t length, const uv_buf_t* buffer) {
  if (length < 0) disconnect(peer);
  if (length <= 0) return;

  const std::span bytes(buffer->base, static_cast<std::size_t>(length));
  const uv_buf_t reply = as_buffer(bytes);
  const int written = uv_try_write(peer, &reply, 1);
  if (written < 0 && written != UV_EAGAIN) {
    disconnect(peer);
  } else if (written < length) {
    write_later(peer, bytes.subspan(static_cast<std::size_t>(std::max(written, 0))));
  }
}

void lend_buffer(uv_handle_t* peer, std::size_t /*suggested*/, uv_buf_t* buffer) {
  *buffer = as_buffer(*static_cast<read_buffer*>(peer->loop->data));
}

void start_reading(uv_stream_t* peer) {
  if (uv_read_start(peer, lend_buffer, on_read) < 0) disconnect(peer);
}

void on_connection(uv_stream_t* listener, int status) {
  if (status < 0) return;
  auto* peer = new uv_tcp_t;
  uv_tcp_init(listener->loop, peer);
  if (uv_accept(listener, as_stream(peer)) < 0) {
    disconnect(as_stream(peer));
  } else {
    start_reading(as_stream(peer));
  }
}

void run_loop(int listening_socket) {
  read_buffer buffer;
  uv_loop_t loop{};
  check(uv_loop_init(&loop), "uv_loop_init");
  loop.data = &buffer;

  uv_tcp_t listener{};
  check(uv_tcp_init(&loop, &listener), "uv_tcp_init");
  check(uv_tcp_open(&listener, listening_socket), "uv_tcp_open");
  check(uv_listen(as_stream(&listener), bench::listen_backlog, on_connection), "uv_listen");
  uv_run(&loop, UV_RUN_DEFAULT);
}

void serve(std::uint16_t port, int threads) {
  const auto use = threads == 1 ? bench::port_use::exclusive : bench::port_use::shared;
  std::vector<std::jthread> others;
  for (int i = 1; i < threads; ++i)
    others.emplace_back(run_loop, bench::listen_on_loopback(port, use));
  run_loop(bench::listen_on_loopback(port, use));
}

}  // namespace

int main(int argc, char** argv) { return bench::echo_main(argc, argv, serve); }
