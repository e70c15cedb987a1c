#include <ringlet/error.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/host_port.hpp>

#include "decimal.hpp"

#include <algorithm>

namespace ringlet::net {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_name = 253;
constexpr std::size_t longest_label = 63;

bool is_label(std::string_view label) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '_';
  };
  return !label.empty() && label.size() <= longest_label && std::ranges::all_of(label, is_allowed);
}

bool is_number(std::string_view label) {
  if (label.starts_with("0x") || label.starts_with("0X"))
    return label.find_first_not_of("0123456789abcdefABCDEF", 2) == npos;
  return label.find_first_not_of("0123456789") == npos;
}

result<> check_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  if (name.size() > longest_name) return net_errc::bad_host_name;
  for (std::size_t dot = name.find('.'); dot != npos; dot = name.find('.')) {
    if (!is_label(name.substr(0, dot))) return net_errc::bad_host_name;
    name.remove_prefix(dot + 1);
  }
  if (!is_label(name)) return net_errc::bad_host_name;
  if (is_number(name)) return errc::bad_address;
  return {};
}

}  // namespace

result<host_port> host_port::parse(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::size_t host_end = bracketed ? text.find(']') : text.rfind(':');
  if (host_end == npos) return bracketed ? net_errc::bad_brackets : net_errc::missing_port;

  const std::string_view host = bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end);
  const std::string_view rest = text.substr(bracketed ? host_end + 1 : host_end);
  const bool looks_v6 = host.find(':') != npos;
  if (bracketed != looks_v6 || host.find_first_of("[]") != npos) return net_errc::bad_brackets;
  if (!rest.starts_with(':') || rest.size() == 1) return net_errc::missing_port;

  const auto port = whole_decimal<std::uint16_t>(rest.substr(1));
  if (!port) return net_errc::bad_port;
  host_port parsed{std::string(host), *port};
  return parsed.check().transform([&] { return std::move(parsed); });
}

result<> host_port::check() const {
  if (host.empty()) return net_errc::missing_host;
  if (endpoint::parse(host, port)) return {};
  if (host.find(':') != npos) return errc::bad_address;
  return check_name(host);
}

std::string host_port::to_string() const {
  return (host.find(':') == npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

}  // namespace ringlet::net
