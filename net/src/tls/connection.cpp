// A task takes `reading_` or `sending_`, and perhaps `filling_` after that. It never takes both of
// the first two, so a peer that does not read cannot hold up our reading, nor the other way round.
#include <ringlet/net/tls/connection.hpp>

#include <ringlet/error.hpp>
#include <ringlet/shield.hpp>
#include <ringlet/sleep.hpp>
#include <ringlet/spawn.hpp>
#include <ringlet/timeout.hpp>

#include "engine.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::net::tls::detail {
namespace {

bool was_cancelled(const result<>& outcome) noexcept {
  return !outcome && outcome.error() == std::errc::operation_canceled;
}

}  // namespace

/// The bytes that a read has gathered. They go back unless it delivers them, also if it unwinds.
class connection::partial_read {
 public:
  partial_read(std::vector<io::chunk>& put_back, std::span<std::byte> into) noexcept
      : put_back_(put_back), into_(into) {
    while (!put_back_.empty() && !room().empty()) {
      io::chunk& earliest = put_back_.back();
      const std::size_t count = std::min(earliest.size(), room().size());
      std::copy_n(earliest.data(), count, room().data());
      commit(count);
      earliest.remove_prefix(count);
      if (earliest.empty()) put_back_.pop_back();
    }
  }
  partial_read(const partial_read&) = delete;
  partial_read& operator=(const partial_read&) = delete;

  ~partial_read() {
    constexpr std::size_t largest_piece = 65536;
    while (filled_ > 0) {
      const std::size_t count = std::min(filled_, largest_piece);
      filled_ -= count;
      io::chunk& piece =
          put_back_.emplace_back(io::chunk::with_capacity(static_cast<std::uint32_t>(count)));
      std::copy_n(&into_[filled_], count, piece.room().data());
      piece.commit(count);
    }
  }

  bool empty() const noexcept { return filled_ == 0; }
  std::span<std::byte> room() const noexcept { return into_.subspan(filled_); }
  void commit(std::size_t count) noexcept { filled_ += count; }
  std::size_t deliver() noexcept { return std::exchange(filled_, 0); }

 private:
  std::vector<io::chunk>& put_back_;
  std::span<std::byte> into_;
  std::size_t filled_ = 0;
};

connection::connection() : engine_(std::make_unique<engine>()) {}
connection::~connection() = default;

task<result<>> connection::accept(server_context context) {
  const result<> started = engine_->start_as_server(std::move(context.settings_));
  if (!started) co_return started;
  co_return co_await timeout(engine_->handshake_timeout(), handshake());
}

task<result<>> connection::connect(std::string host_name, client_context context) {
  const result<> started =
      engine_->start_as_client(std::move(context.settings_), std::move(host_name));
  if (!started) co_return started;
  co_return co_await timeout(engine_->handshake_timeout(), handshake());
}

task<result<>> connection::handshake() {
  for (;;) {
    const result<> outcome = engine_->handshake();
    // If the peer has gone, what it sent before that says more than the failed send does.
    const result<> flushed = co_await flush();
    if (was_cancelled(flushed)) co_return flushed;
    if (outcome.error() != needs_input()) co_return outcome;
    co_await fill(fills_);
  }
}

/// Feeds the engine, unless another task has since the caller read `fills_` and found it hungry.
task<> connection::fill(std::uint64_t fills_seen) {
  const permit turn = co_await filling_.lock();
  if (fills_ != fills_seen) co_return;
  engine_->feed(co_await receive_records());
  ++fills_;
}

/// Sends all that the engine has made. Cancelling it keeps the rest for the next call.
task<result<>> connection::flush() {
  while (!send_error_) {
    if (unsent_.empty()) unsent_ = engine_->take_output();
    if (unsent_.empty()) co_return {};
    const io::send_result sent = co_await send_records(unsent_);
    unsent_.remove_prefix(sent.sent());
    if (was_cancelled(sent)) co_return sent.error();
    send_error_ = sent.error();
    unsent_ = {};
  }
  co_return send_error_;
}

/// For records that no sender waits for. The task ends with the transport, at the latest.
void connection::flush_soon(const handle& self) {
  if (!self->flush_is_due_.exchange(true)) spawn(flush_in_turn(self)).detach();
}

task<> connection::flush_in_turn(handle self) {
  const permit turn = co_await self->sending_.lock();
  self->flush_is_due_ = false;
  static_cast<void>(co_await self->flush());  // The next send reports an error.
}

task<result<io::chunk>> connection::receive(handle self) {
  const permit turn = co_await self->reading_.lock();
  if (self->closed_) co_return ringlet::errc::closed;
  if (!self->put_back_.empty()) {
    io::chunk earliest = std::move(self->put_back_.back());
    self->put_back_.pop_back();
    co_return earliest;
  }
  for (;;) {
    const std::uint64_t fills_seen = self->fills_;
    result<io::chunk> opened = self->engine_->open();
    if (self->engine_->has_replied()) flush_soon(self);
    if (opened.error() != needs_input()) co_return opened;
    co_await self->fill(fills_seen);
  }
}

task<result<std::size_t>> connection::read(handle self, io::mutable_bytes into, bool exact) {
  const permit turn = co_await self->reading_.lock();
  if (self->closed_) co_return ringlet::errc::closed;
  partial_read gathered(self->put_back_, into);
  while (!gathered.room().empty() && (exact || gathered.empty())) {
    const std::uint64_t fills_seen = self->fills_;
    const result<std::size_t> opened = self->engine_->open(gathered.room());
    if (self->engine_->has_replied()) flush_soon(self);
    if (opened.error() == needs_input()) {
      co_await self->fill(fills_seen);
    } else if (opened.value_or(0) > 0) {
      gathered.commit(*opened);
    } else {
      co_return opened&& exact ? ringlet::errc::unexpected_end : opened;
    }
  }
  co_return gathered.deliver();
}

task<io::send_result> connection::send(handle self, std::array<io::bytes, 4> pieces) {
  co_return co_await send(std::move(self), std::span<const io::bytes>(pieces));
}

task<io::send_result> connection::send(handle self, std::span<const io::bytes> pieces) {
  const permit turn = co_await self->sending_.lock();
  if (self->closed_) co_return make_error_code(ringlet::errc::closed);

  // What an interrupted send left goes first, so that no more than one batch ever waits.
  if (!self->unsent_.empty() || self->send_error_) {
    const result<> flushed = co_await self->flush();
    if (was_cancelled(flushed)) co_await yield();  // Unwinds.
    if (!flushed) co_return flushed.error();
  }

  std::size_t sent = 0;
  for (plaintext rest(pieces); rest.size() > 0;) {
    const std::uint64_t fills_seen = self->fills_;
    const result<std::size_t> sealed = self->engine_->seal(rest);
    if (sealed.error() == needs_input()) {
      const result<> filled = co_await catch_cancellation(self->fill(fills_seen));
      if (!filled && sent == 0) co_await yield();  // Unwinds.
      if (!filled) co_return {filled.error(), sent};
      continue;
    }
    if (!sealed) co_return {sealed.error(), sent};

    const result<> flushed = co_await catch_cancellation(self->flush());
    if (was_cancelled(flushed)) {
      // A record cannot be taken back: the cipher has counted it.
      flush_soon(self);
      sent += *sealed;
    }
    if (!flushed) co_return {flushed.error(), sent};
    sent += *sealed;
  }
  co_return {std::error_code(), sent};
}

task<result<>> connection::shutdown_send(handle self) {
  const permit turn = co_await self->sending_.lock();
  if (self->closed_) co_return ringlet::errc::closed;
  for (;;) {
    const std::uint64_t fills_seen = self->fills_;
    const result<> sealed = self->engine_->seal_close_notify();
    // After a failure, this sends the alert.
    const result<> flushed = co_await self->flush();
    if (sealed.error() != needs_input()) {
      if (!sealed || !flushed) co_return sealed ? flushed : sealed;
      co_return co_await self->shutdown_transport();
    }
    co_await self->fill(fills_seen);
  }
}

void connection::update_keys() noexcept { engine_->update_keys(); }

void connection::close() noexcept {
  closed_ = true;
  close_transport();
}

session_info connection::info() const { return engine_->info(); }

}  // namespace ringlet::net::tls::detail
