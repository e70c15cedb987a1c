#include <ringlet/blocking.hpp>
#include <ringlet/error.hpp>
#include <ringlet/io/piecewise.hpp>
#include <ringlet/io/socket.hpp>

#include "driver/host.hpp"
#include "io/open_file.hpp"

#include <fcntl.h>

#include <algorithm>

namespace ringlet {
namespace detail {
namespace {

/// A stretch of a file.
struct extent {
  const open_file* source;
  std::uint64_t offset;
  std::size_t count;
};

class [[nodiscard]] send_file_operation final : public retrying {
 public:
  send_file_operation(socket_state& socket, extent piece) noexcept
      : retrying(socket, direction::out), piece_(piece) {}

 private:
  int call(host& machine, int descriptor) noexcept override {
    return machine.send_file(descriptor, piece_.source->descriptor(), piece_.offset, piece_.count);
  }

  extent piece_;
};

/// `sendfile` waits for the disk. The kernel reads and evicts in runs, so the ends tell of the
/// rest.
bool looks_cached(extent piece) {
  std::byte probe{};
  return piece.source->read_cached({&probe, 1}, piece.offset) >= 0 &&
         piece.source->read_cached({&probe, 1}, piece.offset + piece.count - 1) >= 0;
}

/// An error is left for `sendfile` to meet.
ssize_t load(extent piece) {
  const int descriptor = piece.source->descriptor();
  const auto offset = static_cast<off_t>(piece.offset);
  readahead(descriptor, offset, piece.count);
  std::byte last{};
  return pread(descriptor, &last, 1, offset + static_cast<off_t>(piece.count) - 1);
}

task<result<std::size_t>> send_piece(socket_state& socket, extent piece) {
  if (const std::error_code error = why_unusable(piece.source)) co_return error;
  if (piece.source->is_direct()) co_return std::errc::invalid_argument;
  if (!looks_cached(piece)) co_await blocking("send_file", [piece] { return load(piece); });
  const result<std::size_t> count = co_await send_file_operation(socket, piece);
  if (count && *count == 0) co_return errc::unexpected_end;
  co_return count;
}

}  // namespace
}  // namespace detail

task<io::send_result> io::socket::send_file(const file& source, std::uint64_t offset,
                                            std::size_t count) {
  return send_piecewise(count, [this, opened = source.opened_, offset, count](std::size_t done) {
    return detail::send_piece(
        state(), {opened.get(), offset + done, std::min(count - done, detail::largest_send)});
  });
}

}  // namespace ringlet
