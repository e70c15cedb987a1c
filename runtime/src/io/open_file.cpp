#include "io/open_file.hpp"

#include <ringlet/blocking.hpp>
#include <ringlet/error.hpp>

#include "driver/system_call.hpp"
#include "io/real_call.hpp"
#include "scheduler/worker.hpp"

#include <sys/uio.h>

#include <algorithm>

namespace ringlet::detail {
namespace {

/// Yields the driver's result, or `EAGAIN` if the driver cannot do it.
class [[nodiscard]] file_request final : public operation, io_target {
 public:
  explicit file_request(const request& what) noexcept : what_(what) {}
  int await_resume() const noexcept { return result_; }

 private:
  status advance(bool cancelled) noexcept override {
    if (started_on_ && result_ != -ECANCELED && result_ != -EINTR) return status::done;
    if (cancelled) return status::withdrawn;
    started_on_ = &this_thread.self->home();
    if (!started_on_->ring().handles_files()) return status::done;
    this_thread.self->submit(what_, *this);
    return status::waiting;
  }

  void interrupt() noexcept override { started_on_->cancel(what_.kind, what_.descriptor, *this); }

  void describe_wait(wait_report& report) const override { report.waits_for("a file"); }

  void complete(completion& news) noexcept override {
    result_ = news.result;
    wake();
  }

  request what_;
  reactor* started_on_ = nullptr;
  int result_ = -EAGAIN;
};

int call_for(const request& what) {
  const auto offset = static_cast<off_t>(what.offset);
  switch (what.kind) {
    case request_kind::file_read:
      return or_errno(pread(what.descriptor, const_cast<void*>(what.data), what.size, offset));
    case request_kind::file_write:
      return or_errno(pwrite(what.descriptor, what.data, what.size, offset));
    case request_kind::file_sync_data:
      return or_errno(fdatasync(what.descriptor));
    default:
      return or_errno(fsync(what.descriptor));
  }
}

/// The highest offset of all would mean "at the file's position".
bool is_valid_offset(std::uint64_t offset) { return std::in_range<off_t>(offset); }

}  // namespace

int open_file::read_cached(io::mutable_bytes into, std::uint64_t offset) const noexcept {
  if (direct_ || !is_valid_offset(offset)) return -EAGAIN;
  const iovec piece{into.data(), into.size()};
  return or_errno(preadv2(descriptor(), &piece, 1, static_cast<off_t>(offset), RWF_NOWAIT));
}

std::error_code why_unusable(const open_file* opened) noexcept {
  return opened ? refusal_if_simulated() : errc::closed;
}

task<result<std::size_t>> perform(shared_file target, request what) {
  constexpr std::size_t largest = std::size_t{1} << 30;
  if (const std::error_code error = why_unusable(target.get())) co_return error;
  if (!is_valid_offset(what.offset)) co_return std::errc::invalid_argument;
  what.descriptor = target->descriptor();
  what.size = std::min(what.size, largest);

  int outcome = co_await file_request(what);
  while (outcome == -EAGAIN || outcome == -EINTR) {
    outcome = co_await blocking("file", [&what] { return call_for(what); });
    if (outcome == -EAGAIN) break;  // A device that has nothing to give.
  }
  if (outcome < 0) co_return from_negated(outcome);
  co_return static_cast<std::size_t>(outcome);
}

}  // namespace ringlet::detail
