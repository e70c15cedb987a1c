#include "socket_file.hpp"

#include <ringlet/io/socket.hpp>
#include <ringlet/net/error.hpp>
#include <ringlet/sleep.hpp>

#include <dirent.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>

namespace ringlet::net {
namespace {

using namespace std::chrono_literals;

result<> outcome_of(int returned) noexcept {
  if (returned != 0) return std::error_code(errno, std::system_category());
  return {};
}

std::filesystem::path from_root(const std::string& path) {
  std::error_code no_working_directory;
  std::filesystem::path whole = std::filesystem::absolute(path, no_working_directory);
  return no_working_directory ? std::filesystem::path(path) : whole;
}

using folder_lock = std::unique_ptr<DIR, int (*)(DIR*)>;

/// Without it, two servers could find the same stale file, and the slower one then remove the new
/// socket of the faster. A folder that cannot be locked, or that some other program keeps locked,
/// must not keep a server from starting.
task<folder_lock> lock_folder_of(std::string path) {
  folder_lock folder(opendir(from_root(path).parent_path().c_str()), closedir);
  const clock::time_point give_up = clock::now() + 1s;
  while (folder && flock(dirfd(folder.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         clock::now() < give_up)
    co_await sleep_for(1ms);
  co_return folder;
}

/// The probe is a datagram socket, which the kernel turns away from a stream socket for its type.
/// So a live server sees no connection, and counts as live before it listens and when it is full.
task<result<>> check_abandoned(io::socket_address address) {
  result<io::socket> probe = io::socket::open(AF_UNIX, SOCK_DGRAM);
  if (!probe) co_return probe.error();
  const std::error_code answer = (co_await probe->connect(address)).error();
  if (answer == std::errc::connection_refused) co_return {};
  if (answer && answer != std::errc::wrong_protocol_type) co_return answer;
  co_return std::errc::address_in_use;
}

}  // namespace

socket_file::socket_file(const std::string& path)
    : path_(from_root(path)), owned_(lstat(path_.c_str(), &identity_) == 0) {}

result<> socket_file::set_permissions(unsigned mode) const noexcept {
  return outcome_of(chmod(path_.c_str(), mode));
}

void socket_file::remove() noexcept {
  struct stat now{};
  if (owned_.exchange(false) && lstat(path_.c_str(), &now) == 0 && now.st_dev == identity_.st_dev &&
      now.st_ino == identity_.st_ino)
    unlink(path_.c_str());
}

task<result<>> remove_stale_socket(std::string path, io::socket_address address) {
  const folder_lock held = co_await lock_folder_of(path);
  struct stat found{};
  result<> outcome = outcome_of(lstat(path.c_str(), &found));
  if (outcome && !S_ISSOCK(found.st_mode)) co_return net_errc::not_a_socket;
  if (outcome) outcome = co_await check_abandoned(address);
  if (outcome) outcome = outcome_of(unlink(path.c_str()));
  if (outcome.error() == std::errc::no_such_file_or_directory) co_return {};
  co_return outcome;
}

}  // namespace ringlet::net
