#pragma once

#include <ringlet/detail/intrusive_list.hpp>
#include <ringlet/detail/io_target.hpp>
#include <ringlet/detail/operation.hpp>
#include <ringlet/io/bytes.hpp>
#include <ringlet/io/chunk.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/io/socket_address.hpp>
#include <ringlet/result.hpp>

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace ringlet::detail {

class reactor;
class socket_state;
struct request;

enum class direction : std::uint8_t { in, out };

/// An operation that takes its turn with the others in the same direction on its socket. Being in
/// that queue is what keeps the descriptor open. The socket's lock guards its state.
class socket_operation : public operation, public list_node<socket_operation> {
 public:
  /// Makes a waiting operation look at its socket and its strand again.
  virtual void nudge() noexcept;

 protected:
  socket_operation(socket_state& socket, direction way) noexcept : socket_(&socket), way_(way) {}
  ~socket_operation() = default;

  /// `advance`, for the operation whose turn it is.
  virtual status attempt(bool cancelled) noexcept = 0;

  /// For a dump. The descriptor's number follows.
  virtual const char* purpose() const noexcept {
    return way_ == direction::in ? "input on" : "room to send on";
  }

  /// Waits for `nudge`.
  status sleep() noexcept {
    asleep_ = true;
    return status::waiting;
  }

  /// `error` is an `errno`, one of those in `socket_state.hpp`, or zero for success.
  status finish(int error) noexcept {
    error_ = error;
    return status::done;
  }

  bool failed() const noexcept { return error_ != 0; }
  direction way() const noexcept { return way_; }
  std::error_code error() const noexcept;
  result<> outcome() const noexcept { return failed() ? result<>(error()) : result<>(); }

  socket_state* socket_;

 private:
  status advance(bool cancelled) noexcept final;
  void interrupt() noexcept final;
  void describe_wait(wait_report& report) const final;

  int error_ = 0;
  direction way_;
  bool asleep_ = false;
};

/// An operation that reads the socket's inbox. The kernel never sees it, or its caller's memory.
class inbox_operation : public socket_operation {
 public:
  static constexpr bool selectable = true;

 protected:
  explicit inbox_operation(socket_state& socket) noexcept
      : socket_operation(socket, direction::in) {}
  ~inbox_operation() = default;

  status wait_for_bytes() noexcept;
};

class [[nodiscard("co_await it")]] receive_operation : public inbox_operation {
 public:
  explicit receive_operation(socket_state& socket) noexcept : inbox_operation(socket) {}

  result<io::chunk> await_resume() noexcept {
    if (failed()) return error();
    return io::chunk(std::move(received_));
  }

 private:
  status attempt(bool cancelled) noexcept override;

  buffer_ptr received_;
};

class [[nodiscard("co_await it")]] read_operation : public inbox_operation {
 public:
  read_operation(socket_state& socket, std::span<std::byte> into, bool exact) noexcept
      : inbox_operation(socket), into_(into), exact_(exact) {}

  result<std::size_t> await_resume() const noexcept {
    if (failed()) return error();
    return filled_;
  }

 private:
  status attempt(bool cancelled) noexcept override;
  status give_up(status outcome) noexcept;

  std::span<std::byte> into_;
  std::size_t filled_ = 0;
  bool exact_;
};

/// An operation that waits for requests of its own, one at a time.
class request_operation : public socket_operation, io_target {
 public:
  void nudge() noexcept final;

 protected:
  using socket_operation::socket_operation;
  ~request_operation() = default;

  status start(const request& what) noexcept;

  /// Starts a poll for output.
  status wait_for_room() noexcept;
  /// Before `take_result`: the last request has found no room to send.
  bool lacks_room() const noexcept;
  /// The result of the last request, once, which for a poll is zero or an error. Empty if there was
  /// none, or it must be repeated.
  std::optional<int> take_result() noexcept;
  bool more_to_read() const noexcept { return more_to_read_; }

 private:
  void complete(completion& news) noexcept final;
  bool saw_only_half_close() const noexcept;

  reactor* started_on_ = nullptr;
  int watcher_ = -1;  ///< A descriptor that is polled in the socket's place.
  request_kind started_{};

  // Written without the lock: the wake-up publishes them.
  bool more_to_read_ = false;
  int result_ = 0;
};

class sending : public request_operation {
 public:
  io::send_result await_resume() const noexcept {
    return {failed() ? error() : std::error_code(), sent_};
  }

 protected:
  explicit sending(socket_state& socket) noexcept : request_operation(socket, direction::out) {}
  ~sending() = default;

  /// Moves past `count` bytes. False if none are left.
  virtual bool skip(std::size_t count) noexcept = 0;
  virtual request next_request() noexcept = 0;

 private:
  status attempt(bool cancelled) noexcept final;

  bool has_begun_ = false;
  std::size_t sent_ = 0;
};

class [[nodiscard("co_await it")]] send_operation final : public sending {
 public:
  send_operation(socket_state& socket, io::bytes data) noexcept : sending(socket), rest_(data) {}

 private:
  bool skip(std::size_t count) noexcept override;
  request next_request() noexcept override;

  io::bytes rest_;
};

class vectored_sending : public sending {
 protected:
  using sending::sending;
  ~vectored_sending() = default;

  virtual std::span<const io::bytes> pieces() const noexcept = 0;

 private:
  bool skip(std::size_t count) noexcept final;
  request next_request() noexcept final;

  std::size_t piece_ = 0;
  std::size_t offset_ = 0;  ///< Into that piece.
  msghdr message_{};
};

template <class Pieces>
class [[nodiscard("co_await it")]] vectored_send_operation final : public vectored_sending {
 public:
  vectored_send_operation(socket_state& socket, Pieces pieces) noexcept
      : vectored_sending(socket), pieces_(pieces) {}

 private:
  std::span<const io::bytes> pieces() const noexcept override { return pieces_; }

  Pieces pieces_;
};

/// Waits through the ring, and takes a burst by plain calls. A multishot accept would save a
/// little, but would take connections that no task is ready for.
class accepting : public request_operation {
 public:
  static constexpr bool selectable = true;

 protected:
  explicit accepting(socket_state& listener) noexcept
      : request_operation(listener, direction::in) {}
  accepting(accepting&&) = default;
  ~accepting();

  socket_state* accepted_ = nullptr;  ///< Closed at the end, unless it has been taken.

 private:
  const char* purpose() const noexcept final { return "a connection on"; }
  status attempt(bool cancelled) noexcept final;
};

class [[nodiscard("co_await it")]] shutdown_operation final : public socket_operation {
 public:
  explicit shutdown_operation(socket_state& socket) noexcept
      : socket_operation(socket, direction::out) {}

  result<> await_resume() const noexcept { return outcome(); }

 private:
  status attempt(bool cancelled) noexcept override;
};

class [[nodiscard("co_await it")]] connect_operation final : public request_operation {
 public:
  connect_operation(socket_state& socket, const io::socket_address& to) noexcept
      : request_operation(socket, direction::out), to_(to) {}

  result<> await_resume() const noexcept { return outcome(); }

 private:
  const char* purpose() const noexcept override { return "the peer to answer on"; }
  status attempt(bool cancelled) noexcept override;

  io::socket_address to_;
};

}  // namespace ringlet::detail
