#include "commands.hpp"

#include <ringlet/event.hpp>

#include "console.hpp"
#include "flags.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace examples {
namespace {

namespace gossip = ringlet::gossip;
using ringlet::task;

constexpr const char* aggregate_name = "value";

/// The words of one line, to be taken from the left.
class arguments {
 public:
  explicit arguments(std::string_view line) : rest_(line) {}

  /// Empty if there is none.
  std::string word() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    std::string taken(rest_.substr(0, rest_.find_first_of(blanks)));
    rest_.remove_prefix(std::min(taken.size() + 1, rest_.size()));
    return taken;
  }

  std::string name() { return decode(required("NAME")); }
  std::string key() { return decode(required("KEY")); }

  double number() {
    const std::string taken = required("NUMBER");
    const char* const last = taken.data() + taken.size();
    double value = 0;
    const auto [end, error] = std::from_chars(taken.data(), last, value);
    if (end != last) throw std::invalid_argument("NUMBER must be like 12, -0.5 or 1e6");
    if (error != std::errc()) throw std::invalid_argument("NUMBER is out of range");
    return value;
  }

  void expect_end() {
    if (!word().empty()) throw std::invalid_argument("there are too many words");
  }

  /// All the rest.
  std::string text() const { return decode(rest_); }

 private:
  static constexpr std::string_view blanks = " \t";

  std::string required(const std::string& what) {
    std::string taken = word();
    if (taken.empty()) throw std::invalid_argument(what + " is missing");
    return taken;
  }

  /// `hex:0a0b` stands for those bytes.
  static std::string decode(std::string_view text) {
    constexpr std::string_view prefix = "hex:";
    if (!text.starts_with(prefix)) return std::string(text);
    std::string bytes;
    for (std::size_t at = prefix.size(); at < text.size(); at += 2) {
      const char* const digits = &text[at];
      unsigned char byte = 0;
      if (at + 2 > text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
        throw std::invalid_argument("hex: must be followed by pairs of hexadecimal digits");
      bytes += static_cast<char>(byte);
    }
    return bytes;
  }

  std::string_view rest_;
};

gossip::node& plain_node(membership& cluster) {
  if (cluster.serf()) throw std::invalid_argument("Serf takes no direct messages: use 'event'");
  return cluster.node();
}

// Each command throws if it fails: `value()` turns a result's error into an exception.

task<> list_members(membership& cluster, arguments, output& out) {
  return out.members(cluster.node().members());
}

task<> set_meta(membership& cluster, arguments given, output&) {
  const std::string text = given.text();
  if (!cluster.serf()) {
    cluster.node().set_meta(text).value();
  } else if (text.find('=') != std::string::npos) {
    cluster.serf()->set_tags(to_tags(split(text, ' '))).value();
  } else {
    cluster.serf()->set_tags(gossip::parse_tags(text).value()).value();
  }
  co_return;
}

task<> send(membership& cluster, arguments given, output&) {
  const std::string to = given.name();
  (co_await plain_node(cluster).send(to, given.text())).value();
}

task<> send_reliably(membership& cluster, arguments given, output&) {
  const std::string to = given.name();
  (co_await plain_node(cluster).send_reliable(to, given.text())).value();
}

task<> send_event(membership& cluster, arguments given, output&) {
  if (!cluster.serf()) throw std::invalid_argument("events need --serf");
  cluster.serf()->send_event({.name = given.name(), .payload = given.text()}).value();
  co_return;
}

task<> broadcast(membership& cluster, arguments given, output&) {
  (co_await cluster.node().broadcast(message_topic, given.text())).value();
}

task<> set_key(membership& cluster, arguments given, output&) {
  const std::string key = given.key();
  cluster.node().set(key, given.text()).value();
  co_return;
}

task<> get_key(membership& cluster, arguments given, output& out) {
  const std::string owner = given.name();
  const std::string key = given.key();
  given.expect_end();
  return out.state(owner, key, cluster.node().get(owner, key));
}

task<> set_value(membership& cluster, arguments given, output&) {
  const double value = given.number();
  given.expect_end();
  cluster.node().set_value(aggregate_name, value).value();
  co_return;
}

task<> show_aggregate(membership& cluster, arguments, output& out) {
  return out.aggregate(cluster.node().aggregate(aggregate_name));
}

struct command {
  std::string_view verb;
  task<> (*run)(membership&, arguments, output&);
};

constexpr std::array commands{
    command{"members", list_members},
    command{"meta", set_meta},
    command{"send", send},
    command{"reliable", send_reliably},
    command{"event", send_event},
    command{"broadcast", broadcast},
    command{"set", set_key},
    command{"get", get_key},
    command{"value", set_value},
    command{"aggregate", show_aggregate},
};

const command& find_command(std::string_view verb) {
  std::string known;
  for (const command& each : commands) {
    if (each.verb == verb) return each;
    known.append(each.verb).append(", ");
  }
  throw std::invalid_argument("unknown command; there are " + known + "leave");
}

}  // namespace

task<> obey_commands(membership& cluster, output& out) {
  auto lines = input_lines();
  while (const auto line = co_await lines.next()) {
    if (!*line) {
      co_await out.error("a line must have at most 64 MiB");
      continue;
    }
    arguments given(**line);
    const std::string verb = given.word();
    if (verb.empty()) continue;
    if (verb == "leave") co_return;

    std::string failure;  // A handler cannot await.
    try {
      co_await find_command(verb).run(cluster, given, out);
    } catch (const std::exception& error) {
      failure = verb.substr(0, 32) + ": " + error.what();
    }
    if (!failure.empty()) co_await out.error(failure);
  }

  // A service's input is /dev/null.
  const ringlet::event never;
  co_await never.wait();
}

}  // namespace examples
