#pragma once

#include <ringlet/io/chunk.hpp>
#include <ringlet/net/tls/connection.hpp>
#include <ringlet/result.hpp>

#include "plaintext.hpp"
#include "settings.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>

namespace ringlet::net::tls::detail {

/// The error of a step that must be repeated after `engine::feed`.
inline std::error_code needs_input() noexcept {
  return std::make_error_code(std::errc::operation_would_block);
}

/// One TLS session, with no I/O: records go in by `feed` and come out of `take_output`. Once it has
/// started, any thread may call it: reading and writing share OpenSSL's state, so a lock guards
/// all.
class engine {
 public:
  result<> start_as_server(std::shared_ptr<const settings> server);
  result<> start_as_client(std::shared_ptr<const settings> client, std::string host_name);
  delay handshake_timeout() const noexcept { return settings_->handshake_timeout; }

  /// What the transport yielded. Call it only after `needs_input`.
  void feed(result<io::chunk> received);

  io::chunk take_output();

  /// Whether `open` has made output, such as an alert, since the last call.
  bool has_replied() noexcept { return replied_ && replied_.exchange(false); }

  result<> handshake();

  /// Decrypt what has been fed. Zero bytes mean close_notify.
  result<std::size_t> open(std::span<std::byte> into);
  result<io::chunk> open();

  /// Encrypts the start of `rest`, enough for one large send, and returns how much that was.
  result<std::size_t> seal(plaintext& rest);
  result<> seal_close_notify();

  void update_keys() noexcept { keys_are_due_ = true; }
  session_info info();

 private:
  static const BIO_METHOD* bio_method() noexcept;
  static int read_input(BIO* bio, char* into, std::size_t size, std::size_t* count) noexcept;
  static int write_output(BIO* bio, const char* data, std::size_t size,
                          std::size_t* count) noexcept;

  result<> start(std::shared_ptr<const settings> from);

  // These need the lock.
  result<> finish_handshake();
  result<std::size_t> decrypt(std::span<std::byte> into);
  bool has_input() const noexcept { return !input_.empty() || SSL_has_pending(session_.get()); }
  void reserve_output(std::size_t size);
  std::error_code out_of_input() const noexcept { return input_end_ ? input_end_ : needs_input(); }

  std::shared_ptr<const settings> settings_;  ///< The session's callbacks point into it.
  owned<SSL> session_;
  std::atomic<bool> replied_{false};
  std::atomic<bool> keys_are_due_{false};

  std::mutex mutex_;
  io::chunk input_;
  io::chunk output_;
  std::error_code input_end_;  ///< Why the transport has no more.
  std::error_code failure_;    ///< After this, OpenSSL must not be called again.
  std::uint32_t records_under_key_ = 0;
  bool has_sent_ = false;
  bool peer_has_closed_ = false;
  bool has_closed_ = false;
};

}  // namespace ringlet::net::tls::detail
