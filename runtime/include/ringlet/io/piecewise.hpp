#pragma once

#include <ringlet/io/send_result.hpp>
#include <ringlet/shield.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <system_error>

namespace ringlet::io {

/// Makes a whole send out of partial ones: awaits `piece(done)`, which yields a
/// `result<std::size_t>` with how many more units went out, until that makes `total`. Cancelling it
/// unwinds the task if none has, and otherwise yields `std::errc::operation_canceled` with the
/// count.
template <class Piece>
task<send_result> send_piecewise(std::size_t total, Piece piece) {
  for (std::size_t done = 0; done < total;) {
    result<std::size_t> more;
    if (done == 0) {
      more = co_await piece(done);
    } else {
      more = co_await catch_cancellation(piece(done));
    }
    if (!more) co_return {more.error(), done};
    done += *more;
  }
  co_return {std::error_code(), total};
}

}  // namespace ringlet::io
