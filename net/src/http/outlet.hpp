#pragma once

#include <ringlet/error.hpp>
#include <ringlet/event.hpp>
#include <ringlet/net/http/transport.hpp>
#include <ringlet/task_group.hpp>

#include "output_buffer.hpp"
#include "watchdog.hpp"

#include <atomic>
#include <cstdint>
#include <system_error>

namespace ringlet::net::http::detail {

/// The sending half of a connection. It collects the replies of a pipeline for one send.
///
/// A finished reply must not wait for a later handler, but nobody knows beforehand whether that
/// will suspend. So the connection lends the outlet to a courier while a handler runs: a task that
/// gets its turn only if the handler suspends or its worker is stuck, and then sends what there is.
/// Between `lend` and `take_back` only the courier may touch the outlet, and otherwise only the
/// connection.
class outlet {
 public:
  outlet(transport& link, watchdog& guard) noexcept : link_(link), watchdog_(guard) {}

  output_buffer& pending() noexcept { return pending_; }

  /// The time for a reply that is about to be added. The clock is read once for each send.
  clock::time_point stamp() noexcept {
    stamp_is_fresh_ = pending_.empty();
    if (stamp_is_fresh_) stamp_ = clock::now();
    return stamp_;
  }

  /// Whether to append a body, or else to give it to `flush`.
  static bool is_worth_copying(io::bytes body) noexcept { return body.size() <= (6 << 10); }

  /// Sends what is pending, and then `more`. Cancelling it breaks the outlet.
  task<result<>> flush(io::bytes more = {});

  /// The same with a part of a file.
  task<result<>> flush(const file& source, std::uint64_t offset, std::uint64_t count);

  /// Once a send has failed, every later one does.
  std::error_code failure() const noexcept { return failure_; }

  /// Whether that failure is no news to the operator, unlike a file that is short or unreadable.
  bool has_lost_client() const noexcept {
    return failure_ && failure_ != errc::unexpected_end && failure_ != std::errc::io_error;
  }

  void lend(task_group& couriers);

  /// False if the courier has it: await `courier_is_back` then.
  bool take_back() noexcept { return loan_.fetch_and(~lent, std::memory_order_acq_rel) & lent; }
  task<> courier_is_back();

 private:
  static constexpr unsigned lent = 1;
  static constexpr unsigned courier_is_due = 2;

  void begin_send() noexcept;
  void end_send(const result<>& outcome) noexcept;
  task<result<>> copy(const file& source, std::uint64_t offset, std::uint64_t count);
  task<> courier();

  transport& link_;
  watchdog& watchdog_;
  output_buffer pending_;
  std::error_code failure_;
  clock::time_point stamp_;
  bool stamp_is_fresh_ = false;
  std::atomic<unsigned> loan_{0};
  event returned_;
};

}  // namespace ringlet::net::http::detail
