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
  std::vector<std::size_t>& alike = routes_like(pattern);
  for (const std::size_t earlier : alike)
    if (routes_[earlier].method == method && routes_[earlier].pattern == pattern)
      reject("was added twice");
  routes_.push_back({std::move(method), std::move(pattern), std::move(answer)});
  alike.push_back(routes_.size() - 1);
  return *this;
}

std::vector<std::size_t>& router::routes_like(std::string_view pattern) {
  if (branches_.empty()) branches_.emplace_back();
  std::size_t at = 0;
  while (!pattern.empty()) {
    const std::string_view segment = take_segment(pattern);
    if (segment == "*") return branches_[at].taking_the_rest;
    // The new branch comes first, since adding it may throw, and moves the others.
    branches_.emplace_back();
    std::size_t& next = segment.starts_with('{') ? branches_[at].by_parameter
                                                 : branches_[at].by_literal[std::string(segment)];
    if (next == 0) {
      next = branches_.size() - 1;
    } else {
      branches_.pop_back();
    }
    at = next;
  }
  return branches_[at].ending;
}

template <class Visit>
void router::for_each_fit(const branch& from, std::string_view path, const Visit& visit) const {
  if (path.empty())
    for (const std::size_t each : from.ending) visit(each, path);
  if (!path.starts_with('/')) return;
  for (const std::size_t each : from.taking_the_rest) visit(each, path.substr(1));
  const std::string_view segment = take_segment(path);
  if (const auto literal = from.by_literal.find(segment); literal != from.by_literal.end())
    for_each_fit(branches_[literal->second], path, visit);
  if (from.by_parameter != 0 && !segment.empty())
    for_each_fit(branches_[from.by_parameter], path, visit);
}

const router::route* router::find(std::string_view method, request& asked) const noexcept {
  if (routes_.empty()) return nullptr;
  std::size_t first = routes_.size();
  for_each_fit(branches_.front(), asked.path(), [&](std::size_t place, std::string_view rest) {
    if (place > first || routes_[place].method != method) return;
    first = place;
    asked.rest_of_path_ = rest;
  });
  return first < routes_.size() ? &routes_[first] : nullptr;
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
  if (!routes_.empty())
    for_each_fit(branches_.front(), path, [&](std::size_t place, std::string_view /*rest*/) {
      allowed.insert(routes_[place].method);
    });
  if (allowed.empty()) co_return response(status::not_found, "not found\n");
  if (allowed.contains("GET")) allowed.insert("HEAD");
  co_return response(status::method_not_allowed, "the method is not allowed here\n")
      .add_header("Allow", fmt::format("{}", fmt::join(allowed, ", ")));
}

}  // namespace ringlet::net::http
