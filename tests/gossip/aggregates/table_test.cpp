// The aggregates' arithmetic, codec and table, with no node around them.
#include "extensions/aggregates/table.hpp"

#include "gossip/aggregates/truth.hpp"
#include "support/catch.hpp"

#include <limits>

namespace {

using namespace ringlet::gossip::detail::aggregates;
using ringlet::gossip::detail::amount;

std::string encoded(const entry& only) {
  std::string datagram;
  put_entry(datagram, only);
  return datagram;
}

entry sample_report() {
  return {.kind = entry_kind::report,
          .name = "x",
          .echoed_epoch = 1,
          .epoch = 2,
          .number = 3,
          .acknowledged = 4,
          .has_chosen = true,
          .pushed = {amount::of(-1.5), amount(), amount::of(256)},
          .believed = {1, 0.5, {-2, 5}, {2, 6}, 7, true}};
}

/// Tables named "a", "b" and so on, that each choose the next two, on a network that loses 20%.
class ring {
 public:
  explicit ring(std::size_t size) : values(size) {
    for (std::size_t i = 0; i < size; ++i) {
      table& added = tables.emplace_back(ringlet::random_generator(i));
      added.set_members(size);
      added.set_chosen({name_of((i + 1) % size), name_of((i + 2) % size)});
      set(i, 0);
    }
  }

  void set(std::size_t index, double value) {
    tables[index].set("x", value).value();
    values[index] = value;
  }

  void run_round(bool is_heartbeat) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
      outbox out(800);
      outbox refusals(800);
      std::ignore = tables[i].run_round(is_heartbeat, out);
      for (const outbox::datagram& each : out.datagrams())
        if (!random.chance(0.2))
          tables[each.to[0] - 'a'].receive({name_of(i), 1}, each.payload, refusals);
    }
  }

  /// False if that takes more than `rounds`.
  bool comes_to_rest(int rounds) {
    do {
      run_round(false);
    } while (std::ranges::any_of(tables, &table::is_busy) && --rounds > 0);
    return rounds > 0;
  }

  bool is_right() const {
    return std::ranges::all_of(
        tables, [&](const table& each) { return test::is_aggregate_of(values, each.read("x")); });
  }

  static std::string name_of(std::size_t index) { return {static_cast<char>('a' + index)}; }

  std::vector<table> tables;
  std::vector<double> values;
  ringlet::random_generator random{1};
};

}  // namespace

TEST_CASE("amounts add exactly, whatever their sizes", "[once]") {
  for (const double each : {0.0, 1.0, -1.0, 0.1, -1e24, 1e-20, -0x1p-128})
    CHECK((amount::of(1e30) + amount::of(each) + amount::of(-1e30)).to_double() == each);
  CHECK(amount::of(0.75) + amount::of(0.75) == amount::of(1.5));
}

TEST_CASE("an aggregate's entries have the documented bytes", "[once]") {
  using namespace std::string_literals;
  CHECK(encoded({.name = "x"}) == "\0\1x"s);
  CHECK(encoded({.kind = entry_kind::refusal, .name = "x", .echoed_epoch = 9}) == "\1\1x\x09"s);
  const std::string zeros(6, '\0');
  const std::string report = "\2\1x\1\2\3\4\5\x1f\2\x80\1\0\0\x22\1\1"s + zeros + "\xf0\x3f" +
                             zeros + "\xe0\x3f" + zeros + "\0\xc0\5"s + zeros + "\0\x40\6\7"s;
  CHECK(encoded(sample_report()) == report);
  CHECK(read_entries(report + report) == std::vector(2, sample_report()));
  for (std::size_t size = 0; size < report.size(); ++size)
    CHECK(!read_entries(report.substr(0, size)));
}

TEST_CASE("an aggregate's entries are refused if a field is out of range", "[once]") {
  const auto is_refused = [](auto spoil) {
    entry report = sample_report();
    spoil(report);
    return !read_entries(encoded(sample_report()) + encoded(report));
  };
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL, 2e24}) {
    CHECK(is_refused([&](entry& each) { each.believed.average = bad; }));
    CHECK(is_refused([&](entry& each) { each.believed.share = bad; }));
    CHECK(is_refused([&](entry& each) { each.believed.minimum.value = bad; }));
    CHECK(is_refused([&](entry& each) { each.believed.maximum.value = bad; }));
  }
  CHECK(!is_refused([](entry& each) { each.pushed.sum = amount::of(-0x1p119); }));
  CHECK(is_refused([](entry& each) { each.pushed.sum = amount::of(-0x1p120); }));
  CHECK(is_refused([](entry& each) { each.believed.share = 1.5; }));
  CHECK(is_refused([](entry& each) { each.believed.nearest_holder = 64; }));
  CHECK(is_refused([](entry& each) { each.epoch = 0; }));
  CHECK(is_refused([](entry& each) { each.name = ""; }));
  CHECK(!read_entries("\3\1x\1"));
}

TEST_CASE("peers can make a table store only so many names and links, and not for long", "[once]") {
  table own{ringlet::random_generator(1)};
  outbox out(800);
  for (std::size_t i = 0; i < 100; ++i)
    own.receive({std::to_string(i), 1}, encoded(sample_report()), out);
  CHECK(out.datagrams().size() == 100 - push_sum::most_links);
  for (std::size_t i = 1; i < 200; ++i)
    CHECK(own.receive({"a", 1}, encoded({.name = std::to_string(i)}), out) ==
          (i < table::most_stored));
  own.set_chosen({"a"});
  for (int i = 0; i < 2; ++i) std::ignore = own.run_round(true, out);
  CHECK(own.size() == 0);
}

TEST_CASE("aggregates stay exact through four weeks of hourly changes, some huge", "[once]") {
  ring members(6);
  for (int hour = 0; hour < 4 * 7 * 24; ++hour) {
    const std::size_t index = members.random.below(6);
    if (hour % 50 == 0) {
      members.set(index, 1e24);
      REQUIRE(members.comes_to_rest(1000));
    }
    members.set(index, 1e-9 * members.random.fraction());
    if (hour % 7 == 0) members.tables[index].on_departure(ring::name_of((index + 1) % 6));
    members.run_round(true);
    REQUIRE(members.comes_to_rest(1000));
    REQUIRE(members.is_right());
  }
}

TEST_CASE("a name that nobody sets any more is freed everywhere", "[once]") {
  ring members(12);
  REQUIRE(members.comes_to_rest(1000));
  for (table& each : members.tables) each.clear("x").value();
  for (int round = 1; round <= 200; ++round) members.run_round(round % 40 == 0);
  for (const table& each : members.tables) CHECK(each.size() == 0);
}
