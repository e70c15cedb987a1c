#pragma once

#include <ringlet/clock.hpp>
#include <ringlet/io/bytes.hpp>
#include <ringlet/io/name_answer.hpp>
#include <ringlet/io/socket_address.hpp>

#include "driver/driver.hpp"

#include <cstdint>
#include <memory>
#include <span>

namespace ringlet::detail {

/// What a host's thread does.
class thread_work {
 public:
  /// On a thread of its own.
  virtual void run() noexcept = 0;
  /// In place of that on a simulated host, which has no threads: one piece of it, without waiting.
  virtual void run_one_piece() noexcept = 0;

 protected:
  ~thread_work() = default;
};

class signal_source;

/// The machine, as the runtime sees it: its clock, its drivers, and the socket calls that never
/// block. Those mean what the system calls mean, and return a negated `errno` on failure.
/// None raises `SIGPIPE`.
class host {
 public:
  /// The host of the calling worker's runtime, and the real one on other threads.
  static host& current() noexcept { return *of_this_thread; }
  static host& real() noexcept;
  void make_current() noexcept { of_this_thread = this; }

  /// Makes a host the current one while it lives.
  class [[nodiscard]] visit : immovable {
   public:
    explicit visit(host& visited) noexcept : outer_(current()) { visited.make_current(); }
    ~visit() { outer_.make_current(); }

   private:
    host& outer_;
  };

  virtual bool is_simulated() const noexcept = 0;
  virtual clock::time_point now() noexcept = 0;
  virtual std::chrono::system_clock::time_point wall_time() noexcept = 0;
  virtual std::uint64_t random_seed() noexcept = 0;
  virtual std::unique_ptr<driver> make_driver(const driver_options& options) = 0;

  /// A socket refers to its host between these calls.
  virtual void hold() noexcept {}
  virtual void let_go() noexcept {}

  /// It blocks.
  virtual io::name_answer look_up(const std::string& name) = 0;

  /// Starts it a little later, outside any task. Returns an `errno`, or zero.
  virtual int start_thread(thread_work& work) noexcept = 0;
  /// Null if its signals are those of the real process.
  virtual std::unique_ptr<signal_source> own_signals() = 0;

  virtual int open(int family, int type) noexcept = 0;
  virtual void close(int socket) noexcept = 0;
  virtual int bind(int socket, const io::socket_address& local) noexcept = 0;
  virtual int listen(int socket, int backlog) noexcept = 0;
  virtual int accept(int socket) noexcept = 0;
  virtual int connect(int socket, const io::socket_address& to) noexcept = 0;
  virtual int receive(int socket, io::mutable_bytes into) noexcept = 0;

  /// What a driver would do for a send. A host may send nothing, and leave it to its driver.
  virtual int try_send(const request& /*what*/) noexcept { return 0; }

  virtual int poll(int descriptor, short events) noexcept = 0;  ///< Positive if it is ready.
  virtual int peek(int socket) noexcept = 0;  ///< Like a receive of no bytes that takes nothing.

  /// A new descriptor that is readable while `descriptor` is writable.
  virtual int watch_output(int descriptor) noexcept = 0;

  virtual int read(int descriptor, io::mutable_bytes into) noexcept = 0;
  virtual int write(int descriptor, io::bytes data) noexcept = 0;
  virtual int receive_messages(int socket, std::span<mmsghdr> messages) noexcept = 0;
  virtual int send_messages(int socket, std::span<mmsghdr> messages) noexcept = 0;
  virtual int send_file(int socket, int file, std::uint64_t offset, std::size_t count) noexcept = 0;
  virtual int shutdown(int socket, int how) noexcept = 0;
  virtual int local_address(int socket, io::socket_address& found) noexcept = 0;
  virtual int peer_address(int socket, io::socket_address& found) noexcept = 0;
  virtual int set_option(int socket, int level, int name, io::bytes value) noexcept = 0;
  virtual int get_option(int socket, int level, int name, io::mutable_bytes value) noexcept = 0;

 protected:
  ~host() = default;

 private:
  [[gnu::tls_model("initial-exec")]] static constinit thread_local host* of_this_thread;
};

/// Linux itself.
class real_host : public host {
 public:
  bool is_simulated() const noexcept override { return false; }
  clock::time_point now() noexcept override;
  std::chrono::system_clock::time_point wall_time() noexcept override;
  std::uint64_t random_seed() noexcept override;
  std::unique_ptr<driver> make_driver(const driver_options& options) override;

  io::name_answer look_up(const std::string& name) override;
  int start_thread(thread_work& work) noexcept override;
  std::unique_ptr<signal_source> own_signals() override;

  int open(int family, int type) noexcept override;
  void close(int socket) noexcept override;
  int bind(int socket, const io::socket_address& local) noexcept override;
  int listen(int socket, int backlog) noexcept override;
  int accept(int socket) noexcept override;
  int connect(int socket, const io::socket_address& to) noexcept override;
  int receive(int socket, io::mutable_bytes into) noexcept override;
  int try_send(const request& what) noexcept override;
  int poll(int descriptor, short events) noexcept override;
  int peek(int socket) noexcept override;
  int watch_output(int descriptor) noexcept override;
  int read(int descriptor, io::mutable_bytes into) noexcept override;
  int write(int descriptor, io::bytes data) noexcept override;
  int receive_messages(int socket, std::span<mmsghdr> messages) noexcept override;
  int send_messages(int socket, std::span<mmsghdr> messages) noexcept override;
  int send_file(int socket, int file, std::uint64_t offset, std::size_t count) noexcept override;
  int shutdown(int socket, int how) noexcept override;
  int local_address(int socket, io::socket_address& found) noexcept override;
  int peer_address(int socket, io::socket_address& found) noexcept override;
  int set_option(int socket, int level, int name, io::bytes value) noexcept override;
  int get_option(int socket, int level, int name, io::mutable_bytes value) noexcept override;
};

}  // namespace ringlet::detail
