#pragma once

#include <ringlet/net/tcp.hpp>

#include "support/runtime.hpp"

#include <cstddef>
#include <string>
#include <string_view>

namespace test {

namespace net = ringlet::net;

/// On a free port of 127.0.0.1.
net::tcp_listener listen();

struct connection {
  net::tcp_stream near;
  net::tcp_stream far;
};

task<connection> connect_pair();
task<connection> connect_pair(net::tcp_listener& listener);

/// Closes with a reset, so that thousands of connections leave no ports in TIME_WAIT.
void reset_on_close(net::tcp_stream& stream);

task<> echo(net::tcp_stream peer);

// These throw on an error.
task<> send(net::tcp_stream& to, std::string text);
task<std::string> read(net::tcp_stream& from, std::size_t size);
task<std::string> read_to_end(net::tcp_stream& from);

/// Bytes in which no two nearby stretches are alike.
std::string numbered(std::size_t size);

std::size_t open_descriptors();

}  // namespace test
