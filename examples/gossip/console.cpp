#include "console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <string_view>
#include <system_error>
#include <utility>

namespace examples {
namespace {

bool is_temporary(int error) { return error == EINTR || error == EAGAIN; }

/// Yields nothing at the end, or if the input cannot be read. Cancelling it consumes nothing.
ringlet::task<std::string> read_piece(ringlet::io::descriptor& in) {
  std::string piece(std::size_t{16} << 10, '\0');
  for (;;) {
    // epoll refuses to watch a file, which is always ready.
    static_cast<void>(co_await in.readable());
    const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
    if (count < 0 && is_temporary(errno)) continue;
    piece.resize(std::max<ssize_t>(count, 0));
    co_return piece;
  }
}

ringlet::result<std::string> finish(std::string line) {
  if (line.size() > longest_input_line) return std::errc::message_size;
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace

void prepare_console() {
  // Or a socket would get the number of a stream that was closed.
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);

  // Or a background job would be stopped for reading the terminal, and be taken for dead.
  std::signal(SIGTTIN, SIG_IGN);
}

ringlet::generator<ringlet::result<std::string>> input_lines() {
  auto in = ringlet::io::descriptor::watch(STDIN_FILENO).value();
  std::string line;
  for (;;) {
    const std::string piece = co_await read_piece(in);
    if (piece.empty()) break;
    for (const char next : piece) {
      if (next == '\n') {
        co_yield finish(std::exchange(line, std::string()));
      } else if (line.size() <= longest_input_line) {
        line += next;
      }
    }
  }
  if (!line.empty()) co_yield finish(std::move(line));
}

line_printer::line_printer() : out_(ringlet::io::descriptor::watch(STDOUT_FILENO).value()) {}

ringlet::task<> line_printer::print(std::string line) {
  line += '\n';
  const auto held = co_await turn_.lock();
  for (std::string_view rest = line; !rest.empty();) {
    // A pipe that is writable takes this much without blocking.
    static_cast<void>(co_await out_.writable());
    const std::string_view piece = rest.substr(0, PIPE_BUF);
    const ssize_t count = write(STDOUT_FILENO, piece.data(), piece.size());
    if (count < 0 && !is_temporary(errno))
      throw std::system_error(errno, std::generic_category(), "standard output");
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

}  // namespace examples
