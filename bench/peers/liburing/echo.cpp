// The floor for an io_uring runtime: an echo loop with no tasks, no timers and one system call
// per batch. It has no back-pressure, so a client that never reads can take the whole pool.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "common/pooled_ring.hpp"
#include "peers/echo_main.hpp"

namespace {

constexpr unsigned ring_entries = 1024;
constexpr unsigned buffer_count = 4096;
constexpr unsigned buffer_size = 16 * 1024;
constexpr unsigned no_buffer = buffer_count;

class echo_loop {
 public:
  explicit echo_loop(std::uint16_t port) : listener_(bench::listen_on_loopback(port)) {}

  [[noreturn]] void run() {
    accept();
    for (;;) {
      ring_.submit_and_wait();
      ring_.for_each_completion([this](const io_uring_cqe& completion) { complete(completion); });
      resume_starved();
    }
  }

 private:
  enum class operation : std::uint8_t { accept, receive, send, close };

  // The unsent part of a pool buffer, and the buffer that its connection received next.
  struct chunk {
    unsigned begin = 0;
    unsigned end = 0;
    unsigned next = no_buffer;
  };

  // Only the first chunk of the queue is being sent: concurrent sends could overtake each other.
  struct connection {
    unsigned first = no_buffer;
    unsigned last = no_buffer;
    bool input_ended = false;
  };

  static void tag(io_uring_sqe* entry, operation kind, int fd) {
    entry->user_data = static_cast<std::uint64_t>(kind) << 32 | static_cast<std::uint32_t>(fd);
  }

  connection& connection_of(int fd) { return connections_[static_cast<std::size_t>(fd)]; }

  void accept() {
    io_uring_sqe* entry = ring_.next_entry();
    io_uring_prep_multishot_accept(entry, listener_, nullptr, nullptr, 0);
    tag(entry, operation::accept, listener_);
  }

  void receive(int fd) {
    io_uring_sqe* entry = ring_.next_entry();
    io_uring_prep_recv_multishot(entry, fd, nullptr, 0, 0);
    bench::pooled_ring::select_buffer(entry);
    tag(entry, operation::receive, fd);
  }

  void send(int fd, unsigned id) {
    const chunk& unsent = chunks_[id];
    io_uring_sqe* entry = ring_.next_entry();
    io_uring_prep_send(entry, fd, ring_.buffer(id) + unsent.begin, unsent.end - unsent.begin,
                       MSG_NOSIGNAL);
    tag(entry, operation::send, fd);
  }

  void close_if_finished(int fd) {
    const connection& link = connection_of(fd);
    if (!link.input_ended || link.first != no_buffer) return;
    io_uring_sqe* entry = ring_.next_entry();
    io_uring_prep_close(entry, fd);
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
    tag(entry, operation::close, fd);
  }

  void complete(const io_uring_cqe& completion) {
    const auto fd = static_cast<int>(completion.user_data & UINT32_MAX);
    switch (static_cast<operation>(completion.user_data >> 32)) {
      case operation::accept:
        on_accepted(completion);
        break;
      case operation::receive:
        on_received(fd, completion);
        break;
      case operation::send:
        on_sent(fd, completion.res);
        break;
      case operation::close:
        break;
    }
  }

  void on_accepted(const io_uring_cqe& completion) {
    if (!(completion.flags & IORING_CQE_F_MORE)) accept();
    const int fd = completion.res;
    if (fd < 0) return;
    if (const auto index = static_cast<std::size_t>(fd); index >= connections_.size())
      connections_.resize(index + 1);
    connection_of(fd) = {};
    receive(fd);
  }

  void on_received(int fd, const io_uring_cqe& completion) {
    if (completion.res > 0) {
      enqueue(fd, bench::pooled_ring::buffer_id(completion), static_cast<unsigned>(completion.res));
      if (!(completion.flags & IORING_CQE_F_MORE)) receive(fd);
    } else if (completion.res == -ENOBUFS) {
      starved_.push_back(fd);
    } else {
      if (completion.flags & IORING_CQE_F_BUFFER)
        ring_.recycle(bench::pooled_ring::buffer_id(completion));
      connection_of(fd).input_ended = true;
      close_if_finished(fd);
    }
  }

  void enqueue(int fd, unsigned id, unsigned length) {
    connection& link = connection_of(fd);
    chunks_[id] = {.end = length};
    ++buffers_held_;
    if (link.first == no_buffer) {
      link.first = id;
      send(fd, id);
    } else {
      chunks_[link.last].next = id;
    }
    link.last = id;
  }

  // A failed send drops its chunk: the connection is broken, so its receive ends too.
  void on_sent(int fd, int result) {
    connection& link = connection_of(fd);
    chunk& sent = chunks_[link.first];
    sent.begin = result < 0 ? sent.end : sent.begin + static_cast<unsigned>(result);
    if (sent.begin == sent.end) {
      ring_.recycle(link.first);
      --buffers_held_;
      link.first = sent.next;
    }
    if (link.first != no_buffer) send(fd, link.first);
    close_if_finished(fd);
  }

  // Receiving again on an empty pool would fail at once.
  void resume_starved() {
    if (buffers_held_ == buffer_count) return;
    for (const int fd : starved_) receive(fd);
    starved_.clear();
  }

  bench::pooled_ring ring_{ring_entries, buffer_count, buffer_size};
  std::vector<chunk> chunks_{buffer_count};  // By buffer id.
  std::vector<connection> connections_;      // By descriptor.
  std::vector<int> starved_;
  unsigned buffers_held_ = 0;
  int listener_;
};

void serve(std::uint16_t port, int threads) {
  if (threads != 1) throw std::invalid_argument("this server has one thread only");
  echo_loop(port).run();
}

}  // namespace

int main(int argc, char** argv) { return bench::echo_main(argc, argv, serve); }
