#pragma once

#include <ringlet/io/bytes.hpp>
#include <ringlet/io/send_result.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace ringlet {

namespace detail {
class open_file;
}

namespace io {
class socket;
}

struct open_options {
  bool read = true;
  bool write = false;
  bool create = false;     ///< If it is not there. This and the next two need `write`.
  bool exclusive = false;  ///< Creates it, and fails if it is there.
  bool truncate = false;

  /// Bypasses the page cache. Memory, offsets and sizes must then be aligned to the device's
  /// blocks; 4,096 bytes suit the usual ones.
  bool direct = false;

  unsigned permissions = 0666;  ///< For a new file, less the umask.
};

enum class file_kind : std::uint8_t { regular, directory, other };

struct file_status {
  file_kind kind = file_kind::other;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified{};
  unsigned permissions = 0;
};

/// An open file or directory, whose operations hold up no worker while the disk works. It has no
/// position, so tasks on any workers may use it at once. Destroying it closes it, as soon as no
/// operation is left.
///
/// Cancelling an operation waits for what the kernel has begun. A write that is cut short yields
/// `std::errc::operation_canceled` with the count.
class file {
 public:
  static task<result<file>> open(std::string path, open_options options = {});

  /// For a directory: opens `path` inside it. If `..`, a symbolic link or a leading `/` would lead
  /// out, it fails with `std::errc::cross_device_link`. It needs Linux 5.6.
  task<result<file>> open_beneath(std::string path, open_options options = {}) const;

  /// Yields how many bytes it read, which is all of `into` unless the file ends first.
  task<result<std::size_t>> read_at(io::mutable_bytes into, std::uint64_t offset) const;

  /// Writes all of `data`. After an error, such as a full disk, `sent()` says how much it wrote.
  task<io::send_result> write_at(io::bytes data, std::uint64_t offset) const;

  /// Waits until what was written is on the device. `sync_data` leaves out such things as times.
  task<result<>> sync() const;
  task<result<>> sync_data() const;

  task<result<>> resize(std::uint64_t size) const;

  /// What the kernel knows of it, without asking a network file system's server again.
  result<file_status> status() const noexcept;

  /// Closes it, and yields the error that a network file system may have kept for this moment.
  /// Later operations fail with `errc::closed`. No other thread may use this object meanwhile.
  task<result<>> close();

 private:
  friend io::socket;

  explicit file(std::shared_ptr<detail::open_file> opened) noexcept : opened_(std::move(opened)) {}

  static task<result<file>> open_in(std::shared_ptr<detail::open_file> directory, bool beneath,
                                    std::string path, open_options options);

  std::shared_ptr<detail::open_file> opened_;
};

// These run in the blocking pool.

/// Follows symbolic links.
task<result<file_status>> status_of(std::string path);

/// Replaces `to` if it is there, in one step.
task<result<>> rename_file(std::string from, std::string to);
task<result<>> unlink_file(std::string path);

}  // namespace ringlet
