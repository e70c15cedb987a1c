// Standard input and output, without holding up a worker while the other end is slow. They may be
// pipes, terminals or files. They stay blocking, since the shell shares that setting.
#pragma once

#include <ringlet/generator.hpp>
#include <ringlet/io/descriptor.hpp>
#include <ringlet/mutex.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <cstddef>
#include <string>

namespace examples {

/// Enough for the longest message in hexadecimal.
constexpr std::size_t longest_input_line = std::size_t{64} << 20;

/// Call it first in `main`.
void prepare_console();

/// The lines of standard input, without LF or CRLF. One over the limit is skipped, and yields
/// `std::errc::message_size`.
ringlet::generator<ringlet::result<std::string>> input_lines();

class line_printer {
 public:
  line_printer();

  /// Lines of several tasks do not mix. Cancelling it may cut a line of over 4,096 bytes short.
  ringlet::task<> print(std::string line);

 private:
  ringlet::io::descriptor out_;
  ringlet::mutex turn_;
};

}  // namespace examples
