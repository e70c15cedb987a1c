#include <ringlet/io/look_up.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/oneshot.hpp>
#include <ringlet/spawn.hpp>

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

answer endpoints_in(const io::name_answer& said, std::uint16_t port) {
  if (said.system_error != 0) return std::error_code(said.system_error, std::system_category());
  if (said.status != 0) return resolver_error(said.status);
  std::vector<endpoint> found;
  std::set<endpoint> seen;
  for (const io::socket_address& address : said.addresses) {
    if (address.storage.ss_family != AF_INET && address.storage.ss_family != AF_INET6) continue;
    const endpoint next = endpoint::from_socket_address(address).with_port(port);
    if (seen.insert(next).second) found.push_back(next);
  }
  if (found.empty()) return resolve_errc::host_not_found;
  return found;
}

/// It may outlive its caller, and so owns all that it uses. `running` closes when it ends.
task<answer> look_up(host_port name, oneshot_sender<std::monostate> running) {
  const auto until_the_end = std::move(running);
  co_return endpoints_in(co_await io::look_up(name.host), name.port);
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
