#include "conditions.hpp"

#include "../decimal.hpp"
#include "date.hpp"
#include "syntax.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <optional>

namespace ringlet::net::http::detail {
namespace {

namespace chrono = std::chrono;

/// The request's headers that matter here. The lines of a repeated one are joined, which is right
/// for a list and makes any other invalid.
struct conditions {
  explicit conditions(const request& asked) {
    for (const auto& [name, value] : asked.headers()) {
      std::optional<std::string>* kept = place_for(name);
      if (kept) *kept = *kept ? std::move(**kept).append(", ").append(value) : std::string(value);
    }
  }

  std::optional<std::string>* place_for(std::string_view name) noexcept {
    if (equal_in_any_case(name, "If-Match")) return &if_match;
    if (equal_in_any_case(name, "If-None-Match")) return &if_none_match;
    if (equal_in_any_case(name, "If-Modified-Since")) return &if_modified_since;
    if (equal_in_any_case(name, "If-Unmodified-Since")) return &if_unmodified_since;
    if (equal_in_any_case(name, "If-Range")) return &if_range;
    return equal_in_any_case(name, "Range") ? &range : nullptr;
  }

  std::optional<std::string> if_match, if_none_match, if_modified_since, if_unmodified_since;
  std::optional<std::string> if_range, range;
};

enum class comparison : std::uint8_t { strong, weak };

/// Another's tag may hold a comma, but no quote, so none of its pieces looks like ours.
bool lists(std::string_view tags, std::string_view ours, comparison kind) {
  if (tags == "*") return true;
  while (!tags.empty()) {
    std::string_view each = trim(take_until(tags, ','));
    if (kind == comparison::weak && each.starts_with("W/")) each.remove_prefix(2);
    if (each == ours) return true;
  }
  return false;
}

std::optional<chrono::sys_seconds> date_in(const std::optional<std::string>& header) {
  return header ? parse_date(*header) : std::nullopt;
}

bool is_another_version(const conditions& given, const file_version& current) {
  if (given.if_match) return !lists(*given.if_match, current.tag, comparison::strong);
  const auto limit = date_in(given.if_unmodified_since);
  return limit && current.modified > *limit;
}

bool is_known_already(const conditions& given, const file_version& current) {
  if (given.if_none_match) return lists(*given.if_none_match, current.tag, comparison::weak);
  const auto known = date_in(given.if_modified_since);
  return known && !current.date.empty() && current.modified <= *known;
}

bool may_resume(const conditions& given, const file_version& current) {
  return !given.if_range || *given.if_range == current.tag ||
         (!current.date.empty() && *given.if_range == current.date);
}

/// One that is too large for the type is past the end of every file.
std::optional<std::uint64_t> position_in(std::string_view digits) {
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  return whole_decimal<std::uint64_t>(digits).value_or(UINT64_MAX);
}

/// Empty for what a server may ignore: another unit, several ranges, or bad syntax.
std::optional<selection> select_range(std::string_view range, std::uint64_t size) {
  if (!equal_in_any_case(take_until(range, '='), "bytes")) return std::nullopt;
  const std::size_t dash = range.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto first = position_in(range.substr(0, dash));
  const auto last = position_in(range.substr(dash + 1));

  if (dash == 0 && last) {
    if (*last == 0) return selection{status::range_not_satisfiable};
    if (size == 0) return std::nullopt;  // A `Content-Range` cannot be empty.
    const std::uint64_t count = std::min(*last, size);
    return selection{status::partial_content, size - count, count};
  }
  if (!first || (last ? *last < *first : dash + 1 < range.size())) return std::nullopt;
  if (*first >= size) return selection{status::range_not_satisfiable};
  return selection{status::partial_content, *first,
                   std::min(last.value_or(UINT64_MAX), size - 1) - *first + 1};
}

}  // namespace

file_version::file_version(const file_status& found)
    : size(found.size),
      tag(fmt::format(FMT_COMPILE("\"{:x}-{:x}\""),
                      static_cast<std::uint64_t>(found.modified.time_since_epoch().count()), size)),
      modified(chrono::floor<chrono::seconds>(found.modified)) {
  if (modified < chrono::floor<chrono::seconds>(clock::wall_time())) date = format_date(modified);
}

selection select_part(const request& asked, const file_version& current) {
  const selection whole{status::ok, 0, current.size};
  const bool is_get = asked.method() == "GET";
  if (!is_get && asked.method() != "HEAD") return whole;
  const conditions given(asked);
  if (is_another_version(given, current)) return {status::precondition_failed};
  if (is_known_already(given, current)) return {status::not_modified};
  if (!is_get || !given.range || !may_resume(given, current)) return whole;
  return select_range(*given.range, current.size).value_or(whole);
}

}  // namespace ringlet::net::http::detail
