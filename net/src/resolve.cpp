#include <ringlet/blocking.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/oneshot.hpp>
#include <ringlet/semaphore.hpp>
#include <ringlet/spawn.hpp>

#include <cerrno>
#include <cstring>
#include <memory>
#include <set>
#include <variant>

namespace ringlet::net {
namespace {

using answer = result<std::vector<endpoint>>;

struct resolver_category final : std::error_category {
  const char* name() const noexcept override { return "ringlet.resolver"; }
  std::string message(int code) const override { return gai_strerror(code); }
};

std::error_code resolver_error(int code) noexcept {
  static const resolver_category instance;
  return {code == EAI_NODATA ? EAI_NONAME : code, instance};
}

answer endpoints_in(const addrinfo* entry, std::uint16_t port) {
  std::vector<endpoint> found;
  std::set<endpoint> seen;
  for (; entry; entry = entry->ai_next) {
    if (entry->ai_family != AF_INET && entry->ai_family != AF_INET6) continue;
    io::socket_address address{.size = entry->ai_addrlen};
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    const endpoint next = endpoint::from_socket_address(address).with_port(port);
    if (seen.insert(next).second) found.push_back(next);
  }
  if (found.empty()) return resolve_errc::host_not_found;
  return found;
}

/// The only call of the system's resolver. It blocks.
answer ask_system(const host_port& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;  // Or each address comes once for every type.
  addrinfo* first = nullptr;
  const int code = getaddrinfo(name.host.c_str(), nullptr, &hints, &first);
  if (code == EAI_SYSTEM && errno != 0) return std::error_code(errno, std::system_category());
  if (code != 0) return resolver_error(code);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, freeaddrinfo);
  return endpoints_in(first, name.port);
}

/// So that a name server that is down cannot take every thread of the blocking pool.
semaphore& look_up_slots() {
  static auto& slots = *new semaphore(64);  // A static runtime may outlive any other static.
  return slots;
}

/// It may outlive its caller, and so owns all that it uses. `running` closes when it ends.
task<answer> look_up(host_port name, oneshot_sender<std::monostate> running) {
  const auto until_the_end = std::move(running);
  const auto slot = co_await look_up_slots().acquire();
  co_return co_await blocking("resolve " + name.host, [&name] { return ask_system(name); });
}

}  // namespace

std::error_code make_error_code(resolve_errc error) noexcept {
  return resolver_error(static_cast<int>(error));
}

task<answer> resolve(host_port name) {
  if (const auto numeric = endpoint::parse(name.host, name.port)) co_return std::vector{*numeric};
  if (const result<> checked = name.check(); !checked) co_return checked.error();

  // A cancelled await of the handle would wait for the resolver. Dropping the handle does not.
  auto [running, ended] = make_oneshot<std::monostate>();
  join_handle<answer> asking = spawn(look_up(std::move(name), std::move(running)));
  static_cast<void>(co_await ended.receive());
  co_return co_await asking;
}

task<answer> resolve(std::string host_and_port) {
  result<host_port> name = host_port::parse(host_and_port);
  if (!name) co_return name.error();
  co_return co_await resolve(std::move(*name));
}

}  // namespace ringlet::net
