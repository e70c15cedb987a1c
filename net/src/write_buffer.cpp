#include <ringlet/net/write_buffer.hpp>

#include <algorithm>

namespace ringlet::net {
namespace {

bool was_cancelled(const io::send_result& outcome) {
  return outcome.error() == std::errc::operation_canceled;
}

}  // namespace

bool write_buffer::try_append(io::bytes first, io::bytes second) {
  if (failure_ || bytes_.size() + first.size() + second.size() > capacity_) return false;
  append(first, second, 0);
  return true;
}

void write_buffer::flushed(const io::send_result& outcome) noexcept {
  if (was_cancelled(outcome)) {
    sent_ += outcome.sent();
    return;
  }
  failure_ = outcome.error();
  bytes_ = std::vector<std::byte>();
  sent_ = 0;
}

void write_buffer::bypassed(io::bytes first, io::bytes second, const io::send_result& outcome) {
  if (was_cancelled(outcome)) {
    append(first, second, outcome.sent());
  } else {
    failure_ = outcome.error();
  }
}

void write_buffer::append(io::bytes first, io::bytes second, std::size_t skipped) {
  // Growing comes first, so that running out of memory cannot leave half a message.
  const std::size_t needed = bytes_.size() + first.size() + second.size() - skipped;
  if (needed > bytes_.capacity()) bytes_.reserve(std::max(needed, std::min(2 * needed, capacity_)));
  for (const io::bytes piece : {first, second}) {
    const std::size_t from = std::min(skipped, piece.size());
    bytes_.insert(bytes_.end(), piece.data() + from, piece.data() + piece.size());
    skipped -= from;
  }
}

}  // namespace ringlet::net
