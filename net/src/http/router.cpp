#include <ringlet/net/http/router.hpp>

#include "syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <stdexcept>

namespace ringlet::net::http {
namespace {

using detail::take_until;

bool is_pattern(std::string_view pattern) {
  if (!pattern.starts_with('/')) return false;
  if (pattern.ends_with("/*")) pattern.remove_suffix(1);
  std::set<std::string_view> names;
  while (!pattern.empty()) {
    const std::string_view segment = take_until(pattern, '/');
    if (segment.find_first_of("{}*?# ") == std::string_view::npos) continue;
    if (!segment.starts_with('{') || !segment.ends_with('}') ||
        !detail::is_token(segment.substr(1, segment.size() - 2)) || !names.insert(segment).second)
      return false;
  }
  return true;
}

/// Takes a `/` and the segment after it, and returns the segment.
std::string_view take_segment(std::string_view& path) noexcept {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(1 + segment.size());
  return segment;
}

}  // namespace

router& router::add(std::string method, std::string pattern, handler answer) {
  const auto reject = [&](std::string_view cause) {
    throw std::invalid_argument(fmt::format("the route {} {} {}", method, pattern, cause));
  };
  if (!detail::is_token(method)) reject("has a method that is not a token");
  if (!is_pattern(pattern)) reject("is not a path of literals, distinct {names} and a last *");
  if (!answer) reject("has no handler");
  for (const route& earlier : routes_)
    if (earlier.method == method && earlier.pattern == pattern) reject("was added twice");
  const bool is_literal = pattern.find_first_of("{*") == std::string::npos;
  routes_.push_back({std::move(method), std::move(pattern), is_literal, std::move(answer)});
  return *this;
}

bool router::route::fits(std::string_view path, std::string_view& rest) const noexcept {
  rest = {};
  if (is_literal) return path == pattern;
  for (std::string_view left = pattern; !left.empty();) {
    if (!path.starts_with('/')) return false;
    const std::string_view wanted = take_segment(left);
    if (wanted == "*") {
      rest = path.substr(1);
      return true;
    }
    const std::string_view segment = take_segment(path);
    if (wanted.starts_with('{') ? segment.empty() : segment != wanted) return false;
  }
  return path.empty();
}

const router::route* router::find(std::string_view method, request& asked) const noexcept {
  for (const route& candidate : routes_) {
    if (candidate.method == method && candidate.fits(asked.path(), asked.rest_of_path_))
      return &candidate;
  }
  return nullptr;
}

task<response> router::operator()(request& asked) const {
  const route* found = find(asked.method(), asked);
  if (!found && asked.method() == "HEAD") found = find("GET", asked);
  if (!found) return refuse(asked.path());
  asked.route_ = found->pattern;
  return found->answer(asked);
}

task<response> router::refuse(std::string_view path) const {
  std::set<std::string_view> allowed;
  std::string_view rest;
  for (const route& candidate : routes_)
    if (candidate.fits(path, rest)) allowed.insert(candidate.method);
  if (allowed.empty()) co_return response(status::not_found, "not found\n");
  if (allowed.contains("GET")) allowed.insert("HEAD");
  co_return response(status::method_not_allowed, "the method is not allowed here\n")
      .add_header("Allow", fmt::format("{}", fmt::join(allowed, ", ")));
}

}  // namespace ringlet::net::http
