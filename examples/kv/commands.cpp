// The commands. Their errors have Redis's words, since clients go by them.
#include "commands.hpp"

#include "integers.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace kv {
namespace {

constexpr const char* syntax_error = "ERR syntax error";
constexpr const char* not_an_integer = "ERR value is not an integer or out of range";
constexpr const char* store_is_full = "OOM command not allowed when used memory > 'maxmemory'.";
constexpr std::size_t longest_quote = 128;
constexpr std::int64_t second = 1000;
constexpr std::int64_t millisecond = 1;

using key = store::locked_key;

/// Whether `word` is `lower_case`, in any letter case.
bool spells(std::string_view word, std::string_view lower_case) noexcept {
  return std::ranges::equal(word, lower_case, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; });
}

std::string quote(std::string_view word, std::size_t longest = longest_quote) {
  return "'" + std::string(word.substr(0, std::min(longest, word.find('\0')))) + "'";
}

/// One request while it is carried out.
struct call {
  request words;
  store& data;
  replies& out;
  std::string_view name;

  std::span<const std::string_view> arguments() const { return words.subspan(1); }

  void refuse_count() const {
    out.error("ERR wrong number of arguments for " + quote(name) + " command");
  }

  void refuse_subcommand() const { out.error("ERR unknown subcommand " + quote(words[1])); }

  // Each of these yields nothing if it has replied with an error.

  std::optional<std::int64_t> integer(std::string_view text) const {
    const std::optional<std::int64_t> number = parse_integer(text);
    if (!number) out.error(not_an_integer);
    return number;
  }

  /// `from` plus `text` units, of which there must be at least `fewest`.
  std::optional<instant> deadline(instant from, std::string_view text, std::int64_t unit,
                                  std::int64_t fewest) const {
    const std::optional<std::int64_t> count = integer(text);
    if (!count) return std::nullopt;
    if (*count >= fewest && *count < (never - from) / unit) return from + (*count * unit);
    out.error("ERR invalid expire time in " + quote(name) + " command");
    return std::nullopt;
  }
};

// NOLINTBEGIN(readability-avoid-return-with-void-value): a command ends with its one reply.

void ping(const call& c) {
  if (c.words.size() > 2) return c.refuse_count();
  if (c.words.size() == 2) return c.out.bulk(c.words[1]);
  c.out.status("PONG");
}

void echo(const call& c) { c.out.bulk(c.words[1]); }
void quit(const call& c) { c.out.status("OK"); }
void dbsize(const call& c) { c.out.integer(static_cast<std::int64_t>(c.data.size())); }

void get(const call& c) {
  c.data.with_key(c.words[1], [&](const key& found) {
    if (!found.exists()) return c.out.null();
    c.out.bulk(found.value());
  });
}

struct set_options {
  bool only_if_absent = false;
  bool only_if_present = false;
  std::int64_t unit = 0;  ///< Zero if the key does not expire.
  std::string_view lifetime;
};

std::optional<set_options> parse_set_options(std::span<const std::string_view> words) {
  set_options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_next = i + 1 < words.size();
    if (spells(words[i], "nx") && !options.only_if_present) {
      options.only_if_absent = true;
    } else if (spells(words[i], "xx") && !options.only_if_absent) {
      options.only_if_present = true;
    } else if (spells(words[i], "ex") && options.unit != millisecond && has_next) {
      options.unit = second;
      options.lifetime = words[++i];
    } else if (spells(words[i], "px") && options.unit != second && has_next) {
      options.unit = millisecond;
      options.lifetime = words[++i];
    } else {
      return std::nullopt;
    }
  }
  return options;
}

void set(const call& c) {
  const std::optional<set_options> options = parse_set_options(c.arguments().subspan(2));
  if (!options) return c.out.error(syntax_error);
  const std::optional<instant> deadline =
      options->unit == 0 ? never : c.deadline(now(), options->lifetime, options->unit, 1);
  if (!deadline) return;
  c.data.with_key(c.words[1], [&](key& found) {
    if (found.exists() ? options->only_if_absent : options->only_if_present) return c.out.null();
    if (!found.assign(c.words[2], *deadline)) return c.out.error(store_is_full);
    c.out.status("OK");
  });
}

void del(const call& c) {
  std::int64_t count = 0;
  c.data.with_keys(c.arguments(), [&](key& found) {
    if (!found.exists()) return;
    found.erase();
    ++count;
  });
  c.out.integer(count);
}

void exists(const call& c) {
  std::int64_t count = 0;
  c.data.with_keys(c.arguments(), [&](const key& found) { count += found.exists() ? 1 : 0; });
  c.out.integer(count);
}

void add(const call& c, std::int64_t step) {
  c.data.with_key(c.words[1], [&](key& found) {
    const std::optional<std::int64_t> before = found.exists() ? c.integer(found.value()) : 0;
    if (!before) return;
    if (step > 0 ? *before > INT64_MAX - step : *before < INT64_MIN - step)
      return c.out.error("ERR increment or decrement would overflow");
    const std::int64_t after = *before + step;
    if (!found.assign(decimal(after).text(), found.exists() ? found.deadline() : never))
      return c.out.error(store_is_full);
    c.out.integer(after);
  });
}

void incr(const call& c) { add(c, 1); }
void decr(const call& c) { add(c, -1); }

void incrby(const call& c) {
  if (const std::optional<std::int64_t> step = c.integer(c.words[2])) add(c, *step);
}

void decrby(const call& c) {
  const std::optional<std::int64_t> step = c.integer(c.words[2]);
  if (step == INT64_MIN) return c.out.error("ERR decrement would overflow");
  if (step) add(c, -*step);
}

template <std::int64_t Unit>
void expire(const call& c) {
  if (c.words.size() > 3) return c.out.error("ERR Unsupported option " + quote(c.words[3]));
  const instant present = now();
  const std::optional<instant> deadline = c.deadline(present, c.words[2], Unit, INT64_MIN / Unit);
  if (!deadline) return;
  c.data.with_key(c.words[1], [&](key& found) {
    c.out.integer(found.exists() ? 1 : 0);
    if (!found.exists()) return;
    if (*deadline <= present) return found.erase();
    found.expire_at(*deadline);
  });
}

template <std::int64_t Unit>
void ttl(const call& c) {
  c.data.with_key(c.words[1], [&](const key& found) {
    if (!found.exists()) return c.out.integer(-2);
    if (found.deadline() == never) return c.out.integer(-1);
    const instant left = std::max<instant>(found.deadline() - now(), 0);
    c.out.integer((left / Unit) + (2 * (left % Unit) >= Unit ? 1 : 0));
  });
}

/// redis-benchmark asks for the first two settings.
void config(const call& c) {
  if (!spells(c.words[1], "get")) return c.refuse_subcommand();
  if (c.words.size() < 3) return call{c.words, c.data, c.out, "config|get"}.refuse_count();
  using setting = std::pair<std::string_view, std::string>;
  std::vector<setting> settings{
      {"save", ""}, {"appendonly", "no"}, {"maxmemory", std::to_string(c.data.most_bytes())}};
  std::erase_if(settings, [&](const setting& each) {
    return std::ranges::none_of(c.arguments().subspan(1), [&](std::string_view wanted) {
      return wanted == "*" || spells(wanted, each.first);
    });
  });
  c.out.array(2 * settings.size());
  for (const auto& [name, value] : settings) {
    c.out.bulk(name);
    c.out.bulk(value);
  }
}

void describe_commands(const call& c);

struct command {
  std::string_view name;
  int arity;     ///< Its number of words, or if negative the fewest.
  int last_key;  ///< The words from 1 to this are keys; -1 is the last word.
  void (*run)(const call&);

  bool takes(std::size_t words) const noexcept {
    return arity < 0 ? std::cmp_greater_equal(words, -arity) : std::cmp_equal(words, arity);
  }
};

constexpr std::array commands{
    command{"get", 2, 1, get},
    command{"set", -3, 1, set},
    command{"del", -2, -1, del},
    command{"exists", -2, -1, exists},
    command{"incr", 2, 1, incr},
    command{"decr", 2, 1, decr},
    command{"incrby", 3, 1, incrby},
    command{"decrby", 3, 1, decrby},
    command{"expire", -3, 1, expire<second>},
    command{"pexpire", -3, 1, expire<millisecond>},
    command{"ttl", 2, 1, ttl<second>},
    command{"pttl", 2, 1, ttl<millisecond>},
    command{"dbsize", 1, 0, dbsize},
    command{"ping", -1, 0, ping},
    command{"echo", 2, 0, echo},
    command{"quit", -1, 0, quit},
    command{"config", -2, 0, config},
    command{"command", -1, 0, describe_commands},
};

/// redis-cli asks for these, to give hints.
void describe_commands(const call& c) {
  if (c.words.size() > 1) {
    if (spells(c.words[1], "count")) return c.out.integer(std::ssize(commands));
    if (spells(c.words[1], "docs")) return c.out.array(0);
    return c.refuse_subcommand();
  }
  c.out.array(commands.size());
  for (const command& each : commands) {
    const int first_key_and_step = each.last_key == 0 ? 0 : 1;
    c.out.array(6);
    c.out.bulk(each.name);
    c.out.integer(each.arity);
    c.out.array(0);  // Flags.
    for (const int index : {first_key_and_step, each.last_key, first_key_and_step})
      c.out.integer(index);
  }
}

// NOLINTEND(readability-avoid-return-with-void-value)

std::string unknown_command(request words) {
  std::string arguments;
  for (std::size_t i = 1; i < words.size() && arguments.size() < longest_quote; ++i)
    arguments += quote(words[i], longest_quote - arguments.size()) + " ";
  return "ERR unknown command " + quote(words[0]) + ", with args beginning with: " + arguments;
}

}  // namespace

void prefetch(const batch& coming, store& data) {
  if (coming.size() == 1) return;
  std::array<std::string_view, batch::capacity> likely_keys;
  for (std::size_t i = 0; i < coming.size(); ++i)
    if (coming[i].size() > 1) likely_keys[i] = coming[i][1];
  data.prefetch(likely_keys);
}

bool execute(request words, store& data, replies& out) {
  if (words.empty()) return true;
  for (const command& known : commands) {
    if (!spells(words[0], known.name)) continue;
    const call asked{words, data, out, known.name};
    if (known.takes(words.size())) {
      known.run(asked);
    } else {
      asked.refuse_count();
    }
    return known.run != quit;
  }
  // Any web page can make a browser post to this port, with commands in the body.
  if (spells(words[0], "post") || spells(words[0], "host:")) return false;
  out.error(unknown_command(words));
  return true;
}

}  // namespace kv
