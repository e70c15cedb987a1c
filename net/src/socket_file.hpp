// The file of a Unix listener: making way for it, and removing it.
#pragma once

#include <ringlet/io/socket_address.hpp>
#include <ringlet/result.hpp>
#include <ringlet/task.hpp>

#include <sys/stat.h>

#include <atomic>
#include <string>

namespace ringlet::net {

/// Owns the file that a socket has just been bound to. The socket must outlive it: that keeps the
/// inode's number from being reused.
class socket_file {
 public:
  explicit socket_file(const std::string& path);
  socket_file(const socket_file&) = delete;
  socket_file& operator=(const socket_file&) = delete;
  ~socket_file() { remove(); }

  result<> set_permissions(unsigned mode) const noexcept;

  /// Only the first call counts, and only if the path still leads to the same file.
  void remove() noexcept;

 private:
  std::string path_;  ///< Absolute, since the working directory may change.
  struct stat identity_{};
  std::atomic<bool> owned_;
};

/// Removes the file at `path` if it is a socket that no process has open. Succeeds if the path is
/// free afterwards. Cancelling it removes nothing.
task<result<>> remove_stale_socket(std::string path, io::socket_address address);

}  // namespace ringlet::net
