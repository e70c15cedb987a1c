#pragma once

#include <netinet/in.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "common/pooled_ring.hpp"
#include "options.hpp"
#include "results.hpp"
#include "traffic.hpp"

namespace loadgen {

/// Drives the connections of one run, on one thread. Throws at the first wrong, extra or missing
/// byte. Sockets that are open at the end stay open until the process exits.
class generator {
 public:
  explicit generator(const options& chosen);

  load_result measure();
  idle_result hold_idle();

 private:
  using clock = std::chrono::steady_clock;

  enum class phase : std::uint8_t { connecting, warming_up, measuring, draining };
  enum class operation : std::uint8_t { connect, send, receive };

  struct connection {
    int fd = -1;
    bool sending = false;  // One send at a time keeps the bytes in order.
    std::uint64_t stream = 0;
    std::uint64_t messages_issued = 0;
    std::uint64_t messages_echoed = 0;
    std::uint64_t messages_measured = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;
  };

  // The course of a run.
  void connect_all();
  void start_load();
  void run_for(double seconds);
  void drain();
  void step(clock::time_point deadline);
  bool await_work(clock::time_point deadline);
  void tally();
  bool loading() const { return phase_ == phase::warming_up || phase_ == phase::measuring; }

  // Starting operations.
  void open(std::uint32_t id);
  void issue(std::uint32_t id, std::uint64_t messages);
  void send(std::uint32_t id);
  void receive(std::uint32_t id);
  static void tag(io_uring_sqe* entry, std::uint32_t id, operation kind);

  // Finishing them.
  void complete(const io_uring_cqe& completion);
  void on_received(std::uint32_t id, const io_uring_cqe& completion);
  void verify(std::uint32_t id, std::string_view bytes);
  void count_replies(std::uint32_t id);

  // The times from which latency counts.
  clock::time_point due(std::uint64_t message) const;
  clock::time_point& issued_at(std::uint32_t id, std::uint64_t message);
  clock::time_point origin(std::uint32_t id, std::uint64_t message);

  options options_;
  sockaddr_in address_;
  std::unique_ptr<const traffic> traffic_;
  bench::pooled_ring ring_;
  std::vector<connection> connections_;
  std::vector<clock::time_point> issued_at_;  // Per connection, a cycle of `depth` times.
  load_result result_;
  phase phase_ = phase::connecting;
  clock::time_point now_ = clock::now();
  clock::time_point load_start_;
  clock::duration idle_{};
  std::uint64_t in_flight_ = 0;
  std::uint64_t scheduled_ = 0;
  std::uint64_t streams_ = 0;
};

}  // namespace loadgen
