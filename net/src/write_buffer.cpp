#include <ringlet/net/write_buffer.hpp>

#include <algorithm>
#include <utility>

namespace ringlet::net {
namespace {

bool was_cancelled(const io::send_result& outcome) {
  return outcome.error() == std::errc::operation_canceled;
}

}  // namespace

void write_buffer::flushed(const io::send_result& outcome) noexcept {
  if (was_cancelled(outcome)) {
    sent_ += outcome.sent();
    return;
  }
  failure_ = outcome.error();
  last_flushed_ = size_;
  bytes_.reset();
  allocated_ = size_ = sent_ = 0;
}

void write_buffer::bypassed(io::bytes first, io::bytes second, const io::send_result& outcome) {
  if (!was_cancelled(outcome)) {
    failure_ = outcome.error();
    return;
  }
  std::size_t skipped = outcome.sent();
  // Growing comes first, so that running out of memory cannot leave half a message.
  grow(size_ + first.size() + second.size() - skipped);
  for (const io::bytes piece : {first, second}) {
    const std::size_t from = std::min(skipped, piece.size());
    copy_in({piece.data() + from, piece.size() - from});
    skipped -= from;
  }
}

void write_buffer::grow(std::size_t needed) {
  const std::size_t size =
      std::max(needed, std::min(2 * std::max(needed, last_flushed_), capacity_));
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto old = std::exchange(bytes_, std::make_unique_for_overwrite<char[]>(size));
  allocated_ = size;
  copy_in({old.get(), std::exchange(size_, 0)});
}

}  // namespace ringlet::net
