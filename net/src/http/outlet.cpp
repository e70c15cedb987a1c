#include "outlet.hpp"

#include <ringlet/error.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace ringlet::net::http::detail {
namespace {

/// Each slice gets the whole send timeout, so that a long download is not taken for a stuck one.
constexpr std::size_t slice_size = std::size_t{256} << 10;

constexpr std::size_t copy_size = std::size_t{128} << 10;

}  // namespace

void outlet::begin_send() noexcept {
  watchdog_.begin_send(std::exchange(stamp_is_fresh_, false) ? stamp_ : clock::now());
  failure_ = std::make_error_code(std::errc::operation_canceled);  // It stays if the send unwinds.
}

void outlet::end_send(const result<>& outcome) noexcept {
  watchdog_.end_send();
  failure_ = outcome.error();
}

task<result<>> outlet::flush(io::bytes more) {
  while (!failure_ && (!pending_.empty() || more.size() > 0)) {
    const io::bytes slice(more.data(), std::min(more.size(), slice_size));
    more = {more.data() + slice.size(), more.size() - slice.size()};
    task<io::send_result> sending = !pending_.empty() && slice.size() > 0
                                        ? link_.send_vectored(pending_.bytes(), slice)
                                        : link_.send(pending_.empty() ? slice : pending_.bytes());
    begin_send();
    end_send(co_await sending);
    pending_.clear();
  }
  if (failure_) co_return failure_;
  co_return result<>();
}

task<result<>> outlet::flush(const file& source, std::uint64_t offset, std::uint64_t count) {
  result<> outcome = co_await flush();
  while (outcome && count > 0) {
    const std::size_t size = std::min<std::uint64_t>(count, slice_size);
    auto sending = link_.send_file(source, offset, size);
    if (!sending) co_return co_await copy(source, offset, count);
    begin_send();
    outcome = co_await *sending;
    end_send(outcome);
    offset += size;
    count -= size;
  }
  co_return outcome;
}

task<result<>> outlet::copy(const file& source, std::uint64_t offset, std::uint64_t count) {
  std::vector<std::byte> block;
  for (; count > 0; offset += block.size(), count -= block.size()) {
    block.resize(std::min<std::uint64_t>(count, copy_size));
    failure_ = std::make_error_code(std::errc::operation_canceled);
    const result<std::size_t> read = co_await source.read_at(block, offset);
    failure_ = read && *read < block.size() ? make_error_code(errc::unexpected_end) : read.error();
    if (!co_await flush(block)) co_return failure_;
  }
  co_return result<>();
}

void outlet::lend(task_group& couriers) {
  stamp_is_fresh_ = false;
  if (!(loan_.exchange(lent | courier_is_due, std::memory_order_acq_rel) & courier_is_due))
    couriers.spawn(courier());
}

task<> outlet::courier() {
  if (!(loan_.exchange(0, std::memory_order_acq_rel) & lent)) co_return;
  static_cast<void>(co_await flush());  // The connection finds the error in `failure`.
  returned_.set();
}

task<> outlet::courier_is_back() {
  co_await returned_.wait();
  returned_.reset();
}

}  // namespace ringlet::net::http::detail
