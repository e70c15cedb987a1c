#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include "driver/driver.hpp"
#include "driver/unique_descriptor.hpp"

#include <cstdint>
#include <memory>
#include <utility>

namespace ringlet::detail {

/// A `file` and its operations share this, so the descriptor outlives every request on it.
class open_file {
 public:
  open_file(unique_descriptor opened, bool direct) noexcept
      : opened_(std::move(opened)), direct_(direct) {}

  int descriptor() const noexcept { return opened_.get(); }
  bool is_direct() const noexcept { return direct_; }

  /// Reads what is in the page cache. Returns a count, or a negated `errno`.
  int read_cached(io::mutable_bytes into, std::uint64_t offset) const noexcept;

 private:
  unique_descriptor opened_;
  bool direct_;
};

using shared_file = std::shared_ptr<open_file>;

/// Empty if the calling task may use the file. It is null once it is closed.
std::error_code why_unusable(const open_file* opened) noexcept;

/// Carries out a request on a file, through the driver if that can and in the blocking pool if not.
task<result<std::size_t>> perform(shared_file target, request what);

}  // namespace ringlet::detail
