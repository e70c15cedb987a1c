// The part of `tls::stream` that is the same for every transport.
#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/io/chunk.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/mutex.hpp>
#include <ringlet/net/tls/context.hpp>
#include <ringlet/task.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ringlet::net::tls {

/// What a handshake settled.
struct session_info {
  std::string alpn;         ///< Empty if either side named no protocol.
  std::string server_name;  ///< What the client asked for, if anything. It is the client's text.
  std::string version;      ///< "TLSv1.2" or "TLSv1.3".
  std::string cipher;       ///< Such as "TLS_AES_128_GCM_SHA256".
};

namespace detail {

class engine;

/// Moves records between the engine and a transport. Each operation shares its ownership, so that
/// a stream may be destroyed while one waits.
class connection {
 public:
  using handle = std::shared_ptr<connection>;

  connection();
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  virtual ~connection();

  task<result<>> accept(server_context context);
  task<result<>> connect(std::string host_name, client_context context);

  static task<result<io::chunk>> receive(handle self);
  static task<result<std::size_t>> read(handle self, io::mutable_bytes into, bool exact);
  static task<io::send_result> send(handle self, std::span<const io::bytes> pieces);
  static task<io::send_result> send(handle self, std::array<io::bytes, 4> pieces);
  static task<result<>> shutdown_send(handle self);

  void update_keys() noexcept;
  void close() noexcept;
  session_info info() const;

 private:
  class partial_read;

  virtual task<result<io::chunk>> receive_records() = 0;
  virtual task<io::send_result> send_records(io::bytes records) = 0;
  virtual task<result<>> shutdown_transport() = 0;
  virtual void close_transport() noexcept = 0;

  task<result<>> handshake();
  task<> fill(std::uint64_t fills_seen);
  task<result<>> flush();
  static void flush_soon(const handle& self);
  static task<> flush_in_turn(handle self);

  std::unique_ptr<engine> engine_;
  std::atomic<bool> closed_{false};

  mutex reading_;                    ///< Readers take turns. It guards `put_back_`.
  std::vector<io::chunk> put_back_;  ///< What exact reads gave up, the earliest bytes last.

  mutex filling_;  ///< For receiving from the transport, which now and then a sender must do too.
  std::atomic<std::uint64_t> fills_{0};

  mutex sending_;     ///< Senders take turns. It guards the next two.
  io::chunk unsent_;  ///< Records that the transport has yet to take.
  std::error_code send_error_;
  std::atomic<bool> flush_is_due_{false};
};

template <class Transport>
class connection_over final : public connection {
 public:
  explicit connection_over(Transport connected) : transport(std::move(connected)) {}

  Transport transport;

 private:
  task<result<io::chunk>> receive_records() override { return as_task(transport.receive()); }
  task<io::send_result> send_records(io::bytes records) override {
    return as_task(transport.send(records));
  }
  task<result<>> shutdown_transport() override { return as_task(transport.shutdown_send()); }
  void close_transport() noexcept override { transport.close(); }
};

}  // namespace detail
}  // namespace ringlet::net::tls
