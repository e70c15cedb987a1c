// The command line that every example server shares.
#pragma once

#include <ringlet/net/tcp.hpp>
#include <ringlet/options.hpp>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace examples {

struct server_flags {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7000;
  ringlet::runtime_options runtime;
  ringlet::net::serve_options serving{.drain = std::chrono::seconds(1)};
};

/// A flag of one example's own, like `{"--root", "The folder to serve", &root}`.
struct extra_flag {
  const char* name;
  const char* help;

  /// A text, a positive number, a switch, or a flag that may be repeated. Keeps what it holds if
  /// the flag is not given.
  std::variant<std::string*, std::uint32_t*, bool*, std::vector<std::string>*> value;
  bool required = false;
};

/// Exits after `--help`. Throws `std::exception` for a bad flag.
server_flags parse_flags(const char* description, int argc, char** argv,
                         std::initializer_list<extra_flag> extras = {});

/// The same for a program that is no TCP server: it has only the runtime's flags and its own.
ringlet::runtime_options parse_runtime_flags(const char* description, int argc, char** argv,
                                             std::span<const extra_flag> extras);

/// Binds the address that the flags name, and prints it. Throws `std::exception`.
ringlet::net::tcp_listener listen(const server_flags& flags);

}  // namespace examples
