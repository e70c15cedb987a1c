#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace bench {

/// Passes on the result of a system call, or throws its `errno`.
inline int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

template <class T>
void set_option(int fd, int level, int name, const T& value) {
  checked(setsockopt(fd, level, name, &value, sizeof value), "setsockopt");
}

inline sockaddr_in loopback_address(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

/// Returns the address, with the port that the kernel chose.
inline sockaddr_in bind_to_loopback(int fd) {
  sockaddr_in address = loopback_address(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  checked(bind(fd, generic, size), "bind");
  checked(getsockname(fd, generic, &size), "getsockname");
  return address;
}

/// The usual soft limit of 1,024 is too low for most workloads here.
inline void raise_descriptor_limit() {
  rlimit files{};
  checked(getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = files.rlim_max;
  checked(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
}

}  // namespace bench
