#include <ringlet/net/http/request.hpp>

#include "intake.hpp"
#include "syntax.hpp"

#include <algorithm>
#include <stdexcept>

namespace ringlet::net::http {
namespace {

using detail::take_until;

field take_field(std::string_view& lines) noexcept {
  std::string_view line = take_until(lines, '\n');
  line.remove_suffix(1);
  const std::string_view name = take_until(line, ':');
  return {name, detail::trim(line)};
}

std::string form_decode(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return detail::percent_decode(spaced);
}

}  // namespace

std::optional<std::string_view> request::header(std::string_view name) const noexcept {
  for (std::string_view lines = head_.field_lines; !lines.empty();) {
    const field next = take_field(lines);
    if (detail::equal_in_any_case(next.name, name)) return next.value;
  }
  return std::nullopt;
}

std::vector<field> request::headers() const {
  std::vector<field> all;
  for (std::string_view lines = head_.field_lines; !lines.empty();)
    all.push_back(take_field(lines));
  return all;
}

std::string request::param(std::string_view name) const {
  std::string_view path = head_.path;
  for (std::string_view pattern = route_; !pattern.empty();) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view segment = take_until(path, '/');
    if (wanted.starts_with('{') && wanted.substr(1, wanted.size() - 2) == name)
      return detail::percent_decode(segment);
  }
  throw std::invalid_argument("the route has no {" + std::string(name) + "}");
}

std::optional<std::string> request::query_param(std::string_view name) const {
  for (std::string_view pairs = head_.query; !pairs.empty();) {
    std::string_view pair = take_until(pairs, '&');
    if (form_decode(take_until(pair, '=')) == name) return form_decode(pair);
  }
  return std::nullopt;
}

result<endpoint> request::peer_endpoint() const noexcept { return source_.link().peer_endpoint(); }

task<result<std::string_view>> request::read_some() { return source_.read_some(); }
task<result<std::string>> request::read_body() { return source_.read_body(); }

}  // namespace ringlet::net::http
