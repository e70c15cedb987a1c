#pragma once

#include <ringlet/file.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/stream.hpp>

#include <sys/socket.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace ringlet::net::http::detail {

/// Any stream, so that the server is compiled once. Each operation is that of the stream.
class transport {
 public:
  transport() = default;
  transport(const transport&) = delete;
  transport& operator=(const transport&) = delete;
  virtual ~transport() = default;

  virtual task<result<io::chunk>> receive() = 0;
  virtual task<io::send_result> send(io::bytes data) = 0;
  virtual task<io::send_result> send_vectored(io::bytes first, io::bytes second) = 0;
  virtual task<result<>> shutdown_send() = 0;

  /// Empty if the stream cannot send a file by itself.
  virtual std::optional<task<io::send_result>> send_file(const file& source, std::uint64_t offset,
                                                         std::size_t count) = 0;

  virtual result<endpoint> peer_endpoint() const noexcept = 0;

  /// Makes the peer see an error, and not a clean end, when the stream is destroyed.
  virtual void reset_on_close() noexcept = 0;
};

template <stream Stream>
class transport_over final : public transport {
 public:
  explicit transport_over(Stream peer) : peer_(std::move(peer)) {}

  task<result<io::chunk>> receive() override { co_return co_await peer_.receive(); }
  task<io::send_result> send(io::bytes data) override { co_return co_await peer_.send(data); }
  task<io::send_result> send_vectored(io::bytes first, io::bytes second) override {
    co_return co_await peer_.send_vectored(first, second);
  }
  task<result<>> shutdown_send() override { co_return co_await peer_.shutdown_send(); }

  std::optional<task<io::send_result>> send_file(const file& source, std::uint64_t offset,
                                                 std::size_t count) override {
    if constexpr (requires { peer_.send_file(source, offset, count); }) {
      return as_task(peer_.send_file(source, offset, count));
    } else {
      return std::nullopt;
    }
  }

  result<endpoint> peer_endpoint() const noexcept override {
    if constexpr (requires { result<endpoint>(peer_.peer_endpoint()); }) {
      return peer_.peer_endpoint();
    } else if constexpr (requires { result<endpoint>(peer_.transport().peer_endpoint()); }) {
      return peer_.transport().peer_endpoint();
    } else {
      return std::errc::not_supported;
    }
  }

  // TLS needs nothing: an end without its close_notify is an error already.
  void reset_on_close() noexcept override {
    if constexpr (requires { peer_.set_option(SOL_SOCKET, SO_LINGER, linger{}); })
      static_cast<void>(peer_.set_option(SOL_SOCKET, SO_LINGER, linger{1, 0}));
  }

 private:
  Stream peer_;
};

}  // namespace ringlet::net::http::detail
