#include "sim/directory.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace ringlet::detail {
namespace {

std::string canonical(std::string name) {
  if (name.ends_with('.')) name.pop_back();
  for (char& c : name)
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  return name;
}

std::string text_of(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address, text.data(), text.size());
}

io::socket_address wrapped(const auto& address) {
  io::socket_address whole{.size = sizeof address};
  std::memcpy(&whole.storage, &address, sizeof address);
  return whole;
}

}  // namespace

directory::directory() { names_["localhost"] = {{{htonl(INADDR_LOOPBACK)}, in6addr_loopback}}; }

in_addr directory::choose_address(const std::string& wanted) {
  if (wanted.empty()) {
    while (taken_.contains(++last_given_)) {
    }
    return {htonl(last_given_)};
  }
  in_addr parsed{};
  const bool is_numeric = inet_pton(AF_INET, wanted.c_str(), &parsed) == 1;
  const std::uint32_t first_byte = ntohl(parsed.s_addr) >> 24;
  if (!is_numeric || first_byte == 0 || first_byte == 127 || first_byte >= 224)
    throw std::invalid_argument(
        fmt::format("{:?} is no IPv4 address that a host can have", wanted));
  if (taken_.contains(ntohl(parsed.s_addr)))
    throw std::invalid_argument(fmt::format("another host has the address {}", wanted));
  return parsed;
}

host_addresses directory::add_host(const std::string& name, const std::string& address) {
  if (canonical(name).empty()) throw std::invalid_argument("a host needs a name");
  if (names_.contains(canonical(name)))
    throw std::invalid_argument(fmt::format("the name {:?} is taken", name));
  const in_addr v4 = choose_address(address);
  in6_addr v6{};
  v6.s6_addr[0] = 0xfd;
  std::memcpy(&v6.s6_addr[12], &v4, sizeof v4);

  taken_.insert(ntohl(v4.s_addr));
  names_[canonical(name)] = {{v4, v6}};
  return {v4, v6, text_of(AF_INET, &v4), text_of(AF_INET6, &v6)};
}

void directory::set_name(const std::string& name, const std::vector<const host_addresses*>& hosts) {
  std::vector<entry>& entries = names_[canonical(name)] = {};
  for (const host_addresses* each : hosts) entries.push_back({each->v4, each->v6});
}

io::name_answer directory::look_up(const std::string& name) const {
  const auto found = names_.find(canonical(name));
  if (found == names_.end() || found->second.empty()) return {.status = EAI_NONAME};
  io::name_answer answer;
  for (const entry& each : found->second)
    answer.addresses.push_back(wrapped(sockaddr_in{AF_INET, 0, each.v4, {}}));
  for (const entry& each : found->second)
    answer.addresses.push_back(wrapped(sockaddr_in6{AF_INET6, 0, 0, each.v6, 0}));
  return answer;
}

}  // namespace ringlet::detail
