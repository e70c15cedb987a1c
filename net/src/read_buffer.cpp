#include <ringlet/net/read_buffer.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace ringlet::net {
namespace {

/// Unlike `std::string_view::find`, memmem takes linear time whatever the text is.
std::optional<std::size_t> search(std::string_view text, std::size_t from,
                                  std::string_view delimiter) {
  if (from >= text.size()) return std::nullopt;
  const void* match = memmem(&text[from], text.size() - from, delimiter.data(), delimiter.size());
  if (!match) return std::nullopt;
  return static_cast<const char*>(match) - text.data();
}

}  // namespace

void read_buffer::append(io::chunk next) {
  set_aside();
  ended_ = next.empty();
  newest_ = std::move(next);
}

read_result read_buffer::take_line(std::size_t limit) {
  const std::optional<std::size_t> feed = find_line_feed();
  const bool is_last = !feed && ended_ && size() > 0;
  const std::size_t end = feed.value_or(size());
  // A CR that nothing follows yet may turn out to be part of the line's end.
  const std::size_t length = end > 0 && !is_last && at(end - 1) == '\r' ? end - 1 : end;
  if (length > limit) return net_errc::message_too_long;
  if (feed) return take(length, end + 1 - length);
  if (is_last) return take(length);
  return incomplete();
}

read_result read_buffer::take_until(std::string_view delimiter, std::size_t limit) {
  if (delimiter.empty()) return net_errc::empty_delimiter;
  const std::optional<std::size_t> length = find(delimiter);
  if (length.value_or(searched_) > limit) return net_errc::message_too_long;
  if (!length) return incomplete();
  return take(*length, delimiter.size());
}

read_result read_buffer::take_exact(std::size_t count, std::size_t limit) {
  if (count > limit) return net_errc::message_too_long;
  if (size() < count) return incomplete();
  return take(count);
}

read_result read_buffer::take_frame(const frame_format& format) {
  if (!format.is_valid()) return net_errc::bad_prefix_size;
  if (size() < format.prefix_size) return incomplete();
  const result<std::size_t> length = format.decode(front(format.prefix_size));
  if (!length) return length.error();
  if (size() - format.prefix_size < *length) return incomplete();
  drop(format.prefix_size);
  return take(*length);
}

read_result read_buffer::take_some() {
  if (size() == 0) return incomplete();
  return take(carried().empty() ? newest_.size() : carried().size());
}

read_result read_buffer::skip_until(std::string_view delimiter) {
  if (delimiter.empty()) return net_errc::empty_delimiter;
  if (const std::optional<std::size_t> length = find(delimiter))
    return take(0, *length + delimiter.size());
  drop(ended_ ? size() : searched_);
  return incomplete();
}

inline char read_buffer::at(std::size_t position) const noexcept {
  const std::string_view older = carried();
  return position < older.size() ? older[position] : newest_.text()[position - older.size()];
}

/// Most lines lie within one chunk. A chunk in which none ends is searched twice at the most.
inline std::optional<std::size_t> read_buffer::find_line_feed() {
  if (carried().empty())
    if (const std::size_t feed = newest_.text().find('\n'); feed != std::string_view::npos)
      return feed;
  return find("\n");
}

std::optional<std::size_t> read_buffer::find(std::string_view delimiter) {
  if (delimiter != sought_) {
    sought_ = delimiter;
    searched_ = 0;
  }
  const std::size_t older = carried().size();
  const std::size_t overhang = delimiter.size() - 1;
  std::optional<std::size_t> match;
  if (searched_ < older) {
    // A match that begins in the carried bytes may reach this far into the chunk.
    const std::string_view seam = newest_.text().substr(0, overhang);
    carried_.insert(carried_.end(), seam.begin(), seam.end());
    match = search(carried(), searched_, delimiter);
    carried_.resize(carried_.size() - seam.size());
  }
  if (!match) {
    match = search(newest_.text(), std::max(searched_, older) - older, delimiter);
    if (match) *match += older;
  }
  searched_ = match.value_or(size() - std::min(size(), overhang));
  return match;
}

/// The first `count` bytes in one piece. They are copied only if they begin before the chunk.
inline std::string_view read_buffer::front(std::size_t count) {
  const std::size_t older = carried().size();
  if (older == 0) return newest_.text().substr(0, count);
  if (count > older) carry(count - older);
  return carried().substr(0, count);
}

inline std::string_view read_buffer::take(std::size_t count, std::size_t trailer) {
  const std::string_view message = front(count);
  drop(count + trailer);
  return message;
}

/// Frees nothing, since the caller is about to look at these bytes.
inline void read_buffer::drop(std::size_t count) noexcept {
  const std::size_t older = std::min(count, carried().size());
  taken_ += older;
  newest_.remove_prefix(count - older);
  searched_ -= std::min(searched_, count);
}

void read_buffer::carry(std::size_t count) {
  // Only once half is spent, so that moving the rest takes linear time in all.
  if (const std::string_view rest = carried(); taken_ >= rest.size()) {
    carried_ = std::vector<char>(rest.begin(), rest.end());
    taken_ = 0;
  }
  const std::string_view moved = newest_.text().substr(0, count);
  carried_.insert(carried_.end(), moved.begin(), moved.end());
  newest_.remove_prefix(count);
}

/// Gives the chunk back to its pool, and keeps only the start of the next message.
void read_buffer::set_aside() {
  carry(newest_.size());
  newest_ = {};
}

read_result read_buffer::incomplete() {
  set_aside();
  if (ended_ && size() > 0) return errc::unexpected_end;
  return std::nullopt;
}

}  // namespace ringlet::net
