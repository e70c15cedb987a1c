#include "extensions/state/store.hpp"

#include <ringlet/gossip/error.hpp>

#include "support/catch.hpp"

#include <string>
#include <vector>

namespace {

using namespace ringlet::gossip::detail::replication;
using namespace std::string_literals;
using ringlet::gossip::gossip_errc;
using ringlet::gossip::state_limits;
using verdict = store::verdict;
using texts = std::vector<std::string>;

/// A store, and the changes that it has reported.
struct watched {
  explicit watched(std::string name, std::uint64_t life = 100,
                   std::size_t capacity = state_limits::in_all)
      : keys(
            std::move(name), life,
            [this](auto /*owner*/, auto key, auto value) {
              log.push_back(std::string(key) + (value ? "=" : "-") += value.value_or(""));
            },
            capacity) {}

  void set(std::string_view key, std::string_view value) { keys.write(key, value).value(); }
  void erase(std::string_view key) { keys.write(key, std::nullopt).value(); }

  std::string update_for(const watched& other) const {
    return encode(keys.update_for(other.keys.head_of("a")).value_or(update{}));
  }
  verdict take(std::string_view bytes) {
    return keys.apply(decode_as<update>(bytes).value_or(update{}));
  }
  verdict pull(const watched& from) { return take(from.update_for(*this)); }

  store keys;
  texts log;
};

TEST_CASE("state: only differences travel, and old or early updates change nothing", "[once]") {
  watched a("a");
  watched b("b");
  watched c("c");
  a.set("large", std::string(10'000, 'x'));
  a.set("gone", "1");
  const std::string first = a.update_for(b);
  CHECK(b.take(first) == verdict::news);
  a.set("new", "1");
  a.erase("gone");
  a.set("new", "2");
  const std::string second = a.update_for(b);
  CHECK(second.size() < 40);

  b.log.clear();
  CHECK(b.take(second) == verdict::news);
  CHECK(b.take(second) == verdict::old);
  CHECK(b.take(first) == verdict::old);
  CHECK(b.log == texts{"gone-", "new=2"});

  CHECK(c.take(second) == verdict::gap);
  CHECK(c.keys.is_empty());
  CHECK(c.pull(b) == verdict::news);
  CHECK(c.keys.entries() == a.keys.entries());
  CHECK(c.keys.hash() == a.keys.hash());
  c.keys.forget("a");
  CHECK(c.keys.is_empty());
  CHECK(c.keys.hash() == 0);
}

TEST_CASE("state: a deletion sticks after its tombstone is gone", "[once]") {
  watched a("a");
  watched b("b");
  a.set("kept", "1");
  a.set("gone", "1");
  b.pull(a);
  a.erase("gone");
  for (int i = 0; i < 5'000; ++i) {
    a.set(std::to_string(i), "");
    a.erase(std::to_string(i));
  }
  CHECK(a.update_for(b).size() < 500);
  b.log.clear();
  CHECK(b.pull(a) == verdict::news);
  CHECK(b.log == texts{"gone-"});
}

TEST_CASE("state: a new run outbids an old one whose calendar was ahead", "[once]") {
  watched old_run("a", 900);
  watched b("b");
  old_run.set("old", "1");
  b.pull(old_run);
  watched new_run("a", 100);
  ringlet::random_generator random(1);
  new_run.keys.outbid(b.keys.head_of("a").at, random);
  CHECK(b.pull(new_run) == verdict::news);
  CHECK(b.log == texts{"old=1", "old-"});
}

TEST_CASE("state: limits hold at the call and for what arrives", "[once]") {
  watched a("a");
  CHECK(a.keys.write("", "v").error() == gossip_errc::bad_state_key);
  CHECK(a.keys.write(std::string(256, 'k'), "v").error() == gossip_errc::bad_state_key);
  const std::string longest(state_limits::longest_value, 'x');
  CHECK(a.keys.write("k", longest + "x").error() == gossip_errc::state_too_large);
  for (int i = 0; i < 7; ++i) a.set(std::to_string(i), longest);
  CHECK(a.keys.write("7", longest).error() == gossip_errc::state_too_large);
  CHECK(!a.keys.find("a", "7"));
  for (int i = 0; i < 7; ++i) a.erase(std::to_string(i));
  a.set("7", std::string(500, 'x'));

  watched small("b", 100, 1'000);
  small.set("own", std::string(500, 'x'));
  CHECK(small.pull(a) == verdict::refused);
  small.erase("own");
  CHECK(small.pull(a) == verdict::news);
  CHECK(small.keys.write("own", std::string(500, 'x')).error() == gossip_errc::state_too_large);

  const update understated{{"c", {1, 1}, 0}, 0, 0, {{1, "k", "v"}}};
  CHECK(small.take(encode(understated)) == verdict::refused);
}

TEST_CASE("state: the format is as documented, and what breaks it is refused", "[once]") {
  const head to{"a", {5, 3}, 202};
  const std::string bytes = encode(update{to, 1, 0, {{2, "k", "v"}, {3, "x", {}}}});
  CHECK(bytes == "\1\1a\5\3\xca\1\1\0\2\1k\1\1v\3\1x\0"s);
  CHECK(decode(bytes));
  CHECK(!decode(bytes.substr(0, bytes.size() - 1)));
  CHECK(!decode(""));
  CHECK(!decode("\10\0"s));
  CHECK(!decode("\3\0"s));
  CHECK(hash_of(to) == 0x3e9bd91e57b17b2a);

  const std::string too_long(state_limits::longest_value + 1, 'x');
  const std::vector<state_message> broken{update{to, 0, 0, {{2, "k", "v"}, {2, "l", "v"}}},
                                          update{to, 0, 0, {{1, "k", "v"}, {2, "k", {}}}},
                                          update{to, 0, 0, {{4, "k", "v"}}},
                                          update{to, 2, 0, {{2, "k", "v"}}},
                                          update{to, 0, 0, {{1, "", "v"}}},
                                          update{to, 0, 0, {{1, "k", too_long}}},
                                          update{to, 1, 2},
                                          update{{"a", {5, 0}}},
                                          notice{{"a", {highest_number + 1, 1}}},
                                          notice{{"a", {1, 1}, state_limits::per_member + 1}},
                                          request{{to, to}},
                                          piece{true, too_long},
                                          piece{false, ""}};
  for (const state_message& each : broken) CHECK(!decode(encode(each)));
}

}  // namespace
