#include "date.hpp"

#include "syntax.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace ringlet::net::http::detail {
namespace {

namespace chrono = std::chrono;

// strftime and strptime would follow the locale.
constexpr auto days =
    std::to_array<std::string_view>({"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"});
constexpr auto months = std::to_array<std::string_view>(
    {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});

/// What follows the name of the day. Each small letter stands for one character of a field.
constexpr auto date_forms = std::to_array<std::string_view>(
    {", dd bbb yyyy hh:mm:ss GMT", ", dd-bbb-yy hh:mm:ss GMT", " bbb dd hh:mm:ss yyyy"});

bool has_form(std::string_view text, std::string_view form) {
  return std::ranges::equal(text, form, [](char found, char wanted) {
    if (wanted == 'b' || (wanted == 'd' && found == ' ')) return true;
    return wanted >= 'a' ? is_digit(found) : found == wanted;
  });
}

/// A year of two digits is the latest one that is at most 50 years ahead.
int full_year(int two_digits) {
  const chrono::year_month_day today(chrono::floor<chrono::days>(clock::wall_time()));
  const int latest = int{today.year()} + 50;
  return latest - ((latest - two_digits) % 100);
}

struct cached_date {
  clock::time_point stale_from = clock::time_point::min();
  std::array<char, sizeof("Date: Sun, 06 Nov 1994 08:49:37 GMT\r\n") - 1> line{};

  void refresh(clock::time_point now) {
    const auto wall = clock::wall_time();
    const auto second = chrono::floor<chrono::seconds>(wall);
    ("Date: " + format_date(second) + "\r\n").copy(line.data(), line.size());
    stale_from = now + (second + chrono::seconds(1) - wall);
  }
};

constinit thread_local cached_date cache;

}  // namespace

std::string format_date(chrono::sys_seconds time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss hours(time - day);
  std::string text = "Sun, 00 Jan 0000 00:00:00 GMT";
  const auto put = [&](std::size_t last, std::int64_t number) {
    for (; number > 0; number /= 10) text[last--] = static_cast<char>('0' + (number % 10));
  };
  days[chrono::weekday(day).c_encoding()].copy(text.data(), 3);
  months[unsigned{date.month()} - 1].copy(&text[8], 3);
  put(6, unsigned{date.day()});
  put(15, int{date.year()} % 10'000);
  put(18, hours.hours().count());
  put(21, hours.minutes().count());
  put(24, hours.seconds().count());
  return text;
}

std::optional<chrono::sys_seconds> parse_date(std::string_view text) {
  if (std::ranges::count(days, text.substr(0, 3)) == 0) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_of(", "), text.size()));
  for (const std::string_view form : date_forms) {
    if (!has_form(text, form)) continue;
    const auto field = [&](char letter) {
      return text.substr(form.find(letter), std::ranges::count(form, letter));
    };
    const auto number = [&](char letter) {
      int value = 0;
      for (const char c : trim(field(letter))) value = (10 * value) + (c - '0');
      return value;
    };
    const auto month = std::ranges::find(months, field('b')) - months.begin() + 1;
    const chrono::year year(field('y').size() == 2 ? full_year(number('y')) : number('y'));
    const chrono::year_month_day date = year / static_cast<int>(month) / number('d');
    if (!date.ok() || number('h') > 23 || number('m') > 59 || number('s') > 60) break;
    return chrono::sys_days(date) + chrono::hours(number('h')) + chrono::minutes(number('m')) +
           chrono::seconds(number('s'));
  }
  return std::nullopt;
}

// Out of line, so that no coroutine keeps the address of `cache` while it moves to another thread.
[[gnu::noinline]] std::string_view date_line(clock::time_point now) {
  // The clocks of simulated hosts differ.
  if (now >= cache.stale_from || now < cache.stale_from - chrono::seconds(1)) [[unlikely]]
    cache.refresh(now);
  return {cache.line.data(), cache.line.size()};
}

}  // namespace ringlet::net::http::detail
