// A libFuzzer target for the aggregates' datagrams, and the table behind them. The input is a run
// of steps: a byte that chooses the sender and what else happens, and a datagram after its length.
#include "extensions/aggregates/table.hpp"
#include "extensions/bytes.hpp"
#include "require.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace {

using namespace ringlet::gossip::detail;
using namespace ringlet::gossip::detail::aggregates;

constexpr std::size_t longest_datagram = 800;

void try_codec(std::string_view datagram) {
  const auto entries = read_entries(datagram);
  if (!entries) return;
  std::string again;
  for (const entry& each : *entries) put_entry(again, each);
  require(read_entries(again) == entries, "an entry changed when it was sent on");
}

void fuzz_aggregates(std::string_view input) {
  table own{ringlet::random_generator(0)};
  own.set_members(4);
  own.set_chosen({"a"});
  require(!own.set("x", 1).error(), "a value was refused");
  for (field_reader steps(input); steps.has_more();) {
    const std::uint64_t choice = steps.number(127);
    const std::string_view datagram = steps.bytes(input.size());
    const std::string sender(1, static_cast<char>('a' + (choice & 3)));
    try_codec(datagram);
    outbox out(longest_datagram);
    own.receive({sender, (choice >> 2) & 1}, datagram, out);
    if ((choice & 8) != 0 && own.run_round((choice & 16) != 0, out)) own.knock(sender, out);
    if ((choice & 32) != 0) own.on_departure(sender);
    if ((choice & 64) != 0) require(!own.clear("x").error(), "it cannot be cleared");

    for (const outbox::datagram& each : out.datagrams())
      require(each.payload.size() <= longest_datagram, "a datagram is too long");
    const ringlet::gossip::estimate seen = own.read("x");
    require(is_valid_value(seen.average) && seen.count <= 4, "the estimate is out of range");
    require(seen.minimum <= seen.average && seen.average <= seen.maximum, "it is out of order");
    require(own.size() <= table::most_stored, "it stores too many names");
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_aggregates({reinterpret_cast<const char*>(data), size});
  return 0;
}
