#include "sim/network/socket_options.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

namespace ringlet::detail::inet {
namespace {

/// Linux's `rmem_default`, and also its `rmem_max` and `wmem_max`.
constexpr int usual_buffer = 212992;

/// It stands in for Linux's automatic tuning.
constexpr int tcp_buffer = 1 << 20;

enum class form : std::uint8_t { flag, bounded, buffer };

struct rule {
  int level;
  int name;
  form kind = form::flag;
  int initial = 0;
  int least = 0;
  int most = INT_MAX;
};

/// In the order of `option`.
constexpr auto rules = std::to_array<rule>({
    {SOL_SOCKET, SO_REUSEADDR},
    {SOL_SOCKET, SO_REUSEPORT},
    {SOL_SOCKET, SO_KEEPALIVE},
    {SOL_SOCKET, SO_SNDBUF, form::buffer, usual_buffer, 4608},
    {SOL_SOCKET, SO_RCVBUF, form::buffer, usual_buffer, 2304},
    {IPPROTO_IPV6, IPV6_V6ONLY},
    {IPPROTO_TCP, TCP_KEEPIDLE, form::bounded, 7200, 1, 32767},
    {IPPROTO_TCP, TCP_KEEPINTVL, form::bounded, 75, 1, 32767},
    {IPPROTO_TCP, TCP_KEEPCNT, form::bounded, 9, 1, 127},
    {IPPROTO_TCP, TCP_SYNCNT, form::bounded, 6, 1, 127},
    {IPPROTO_TCP, TCP_USER_TIMEOUT, form::bounded},
    {IPPROTO_TCP, TCP_NOTSENT_LOWAT, form::bounded},
    {IPPROTO_UDP, UDP_SEGMENT, form::bounded, 0, 0, 65535},
    {SOL_SOCKET, SO_BROADCAST},
    {SOL_SOCKET, SO_PRIORITY, form::bounded},
    {IPPROTO_TCP, TCP_NODELAY},
    {IPPROTO_TCP, TCP_CORK},
    {IPPROTO_TCP, TCP_QUICKACK, form::flag, 1},
    {IPPROTO_UDP, UDP_GRO},
    {IPPROTO_IP, IP_TOS, form::bounded, 0, 0, 255},
    {IPPROTO_IP, IP_TTL, form::bounded, 64, 1, 255},
    {IPPROTO_IPV6, IPV6_TCLASS, form::bounded, 0, 0, 255},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS, form::bounded, 64, 0, 255},
});
static_assert(rules.size() == static_cast<std::size_t>(option::count));

}  // namespace

socket_options::socket_options(int family, int type) noexcept
    : is_v6_(family == AF_INET6), is_tcp_(type == SOCK_STREAM) {
  std::ranges::transform(rules, values_.begin(), [&](const rule& each) {
    return each.kind == form::buffer && is_tcp_ ? tcp_buffer : each.initial;
  });
}

int socket_options::find(int level, int name) const noexcept {
  if (level == (is_tcp_ ? IPPROTO_UDP : IPPROTO_TCP) || (level == IPPROTO_IPV6 && !is_v6_))
    return -ENOPROTOOPT;
  for (std::size_t i = 0; i < rules.size(); ++i)
    if (rules[i].level == level && rules[i].name == name) return static_cast<int>(i);
  return -ENOPROTOOPT;
}

int socket_options::set(int level, int name, io::bytes value) noexcept {
  if (level == SOL_SOCKET && name == SO_LINGER) {
    linger wanted{};
    if (value.size() < sizeof wanted) return -EINVAL;
    std::memcpy(&wanted, value.data(), sizeof wanted);
    resets_on_close_ = wanted.l_onoff && wanted.l_linger == 0;
    return 0;
  }
  const int index = find(level, name);
  if (index < 0) return index;
  int wanted = 0;
  if (value.size() < sizeof wanted) return -EINVAL;
  std::memcpy(&wanted, value.data(), sizeof wanted);

  const rule& allowed = rules[index];
  if (allowed.kind == form::flag) {
    wanted = wanted != 0;
  } else if (allowed.kind == form::buffer) {
    wanted =
        std::max(allowed.least, 2 * (wanted < 0 ? usual_buffer : std::min(wanted, usual_buffer)));
  } else if (wanted < allowed.least || wanted > allowed.most) {
    return -EINVAL;
  }
  values_[index] = wanted;
  return 0;
}

int socket_options::get(int level, int name, io::mutable_bytes value) const noexcept {
  if (level == SOL_SOCKET && name == SO_LINGER) {
    const linger found{.l_onoff = resets_on_close_, .l_linger = 0};
    return answer({&found, sizeof found}, value);
  }
  const int index = find(level, name);
  return index < 0 ? index : answer({&values_[index], sizeof(int)}, value);
}

int socket_options::answer(io::bytes found, io::mutable_bytes into) noexcept {
  std::copy_n(found.data(), std::min(found.size(), into.size()), into.begin());
  return 0;
}

}  // namespace ringlet::detail::inet
