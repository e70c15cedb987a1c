// Operations that are one system call which never blocks, repeated when the descriptor is ready.
#pragma once

#include <ringlet/detail/socket_operations.hpp>

#include <sys/socket.h>

#include <cstddef>
#include <span>
#include <utility>

namespace ringlet::detail {

class host;

/// The kernel is lent no memory while it waits, and nothing happens before the call that ends it.
class retrying : public request_operation {
 public:
  static constexpr bool selectable = true;

  result<std::size_t> await_resume() const noexcept {
    if (failed()) return error();
    return static_cast<std::size_t>(count_);
  }

 protected:
  using request_operation::request_operation;
  ~retrying() = default;

  /// Returns a count, or a negated `errno`.
  virtual int call(host& machine, int descriptor) noexcept = 0;

  /// Whether `call` would get anywhere: `EAGAIN`, zero, or an error that this has taken from it.
  virtual int probe(host& machine, int descriptor) const noexcept;

 private:
  status attempt(bool cancelled) noexcept final;

  int count_ = 0;
};

class [[nodiscard("co_await it")]] readiness_operation : public retrying {
 public:
  readiness_operation(socket_state& state, direction way) noexcept : retrying(state, way) {}
  result<> await_resume() const noexcept { return outcome(); }

 private:
  int call(host& machine, int descriptor) noexcept final;
};

class [[nodiscard("co_await it")]] plain_read_operation : public retrying {
 public:
  plain_read_operation(socket_state& state, std::span<std::byte> into) noexcept
      : retrying(state, direction::in), into_(into) {}

 private:
  int call(host& machine, int descriptor) noexcept final;

  std::span<std::byte> into_;
};

class [[nodiscard("co_await it")]] plain_write_operation : public retrying {
 public:
  plain_write_operation(socket_state& state, io::bytes data) noexcept
      : retrying(state, direction::out), data_(data) {}

 private:
  int call(host& machine, int descriptor) noexcept final;

  io::bytes data_;
};

class message_transfer : public retrying {
 protected:
  using retrying::retrying;
  ~message_transfer() = default;

  virtual std::span<mmsghdr> headers() noexcept = 0;

 private:
  int probe(host& machine, int descriptor) const noexcept final;
  int call(host& machine, int descriptor) noexcept final;
};

template <class Messages>
class [[nodiscard("co_await it")]] message_operation : public message_transfer {
 public:
  message_operation(socket_state& state, direction way, Messages messages) noexcept
      : message_transfer(state, way), messages_(std::move(messages)) {}

  auto await_resume() {
    return retrying::await_resume().transform(
        [this](std::size_t count) { return messages_.outcome(count); });
  }

 private:
  std::span<mmsghdr> headers() noexcept final { return messages_.headers(); }

  Messages messages_;
};

}  // namespace ringlet::detail
