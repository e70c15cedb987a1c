#include "date.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>

namespace ringlet::net::http::detail {
namespace {

namespace chrono = std::chrono;

struct cached_date {
  clock::time_point stale_from = clock::time_point::min();
  std::array<char, sizeof("Date: Sun, 06 Nov 1994 08:49:37 GMT\r\n") - 1> line{};

  // strftime would follow the locale.
  void refresh(clock::time_point now) {
    constexpr std::array days{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const auto wall = clock::wall_time();
    const auto second = chrono::floor<chrono::seconds>(wall);
    const auto day = chrono::floor<chrono::days>(wall);
    const chrono::year_month_day date(day);
    const chrono::hh_mm_ss time(second - day);
    fmt::format("Date: {}, {:02} {} {:04} {:02}:{:02}:{:02} GMT\r\n",
                days[chrono::weekday(day).c_encoding()], unsigned{date.day()},
                months[unsigned{date.month()} - 1], int{date.year()}, time.hours().count(),
                time.minutes().count(), time.seconds().count())
        .copy(line.data(), line.size());
    stale_from = now + (second + chrono::seconds(1) - wall);
  }
};

constinit thread_local cached_date cache;

}  // namespace

// Out of line, so that no coroutine keeps the address of `cache` while it moves to another thread.
[[gnu::noinline]] std::string_view date_line(clock::time_point now) {
  // The clocks of simulated hosts differ.
  if (now >= cache.stale_from || now < cache.stale_from - chrono::seconds(1)) [[unlikely]]
    cache.refresh(now);
  return {cache.line.data(), cache.line.size()};
}

}  // namespace ringlet::net::http::detail
