// A libFuzzer target for replicated state. The input is a series of messages, each after its
// length. One store hears them, and a second one follows the first.
#include "extensions/bytes.hpp"
#include "extensions/state/store.hpp"
#include "require.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace {

using namespace ringlet::gossip::detail::replication;

void pass_on(const store& from, store& to, std::string_view owner) {
  const std::optional<update> next = from.update_for(to.head_of(owner));
  if (!next) return;
  const std::string bytes = encode(*next);
  const std::optional<update> arrived = decode_as<update>(bytes);
  require(arrived && to.apply(*arrived) == store::verdict::news, "a store's update was refused");
}

void fuzz_state(std::string_view input) {
  constexpr std::size_t capacity = 20'000;
  std::map<std::pair<std::string, std::string>, std::string> watched;
  const auto watch = [&](auto owner, auto key, std::optional<std::string_view> value) {
    const std::pair<std::string, std::string> place(owner, key);
    if (value) watched[place] = *value;
    if (!value) require(watched.erase(place) == 1, "an absent key was deleted");
  };
  store first("first", 1, watch, capacity);
  store second("", 1, [](auto...) {});
  ringlet::random_generator random(1);

  for (ringlet::gossip::detail::field_reader messages(input); messages.has_more();) {
    const std::optional<state_message> message = decode(messages.bytes(input.size()));
    if (!message) continue;
    const std::string again = encode(*message);
    const std::optional<state_message> copy = decode(again);
    require(copy && encode(*copy) == again, "a message changed when it was sent on");

    if (const auto* next = std::get_if<update>(&*message)) {
      first.apply(*next);
      pass_on(first, second, next->to.owner);
    } else if (const auto* told = std::get_if<notice>(&*message)) {
      first.outbid(told->news.at, random);
      pass_on(first, second, "first");
    } else if (const auto* wanted = std::get_if<request>(&*message)) {
      for (const head& each : wanted->heads)
        if (const auto answer = first.update_for(each))
          require(decode(encode(*answer)).has_value(), "an answer is not valid");
    } else if (std::holds_alternative<survey>(*message)) {
      first.forget("a");
      second.forget("a");
    }
  }

  require(first.hash() == second.hash() && first.entries() == second.entries(), "copies differ");
  require(first.entries().size() == watched.size(), "the watcher missed something");
  for (const auto& [place, value] : watched)
    require(first.find(place.first, place.second) == value, "the watcher has another value");
  std::size_t weight = 0;
  for (const head& each : first.heads()) weight += each.weight;
  require(weight <= capacity, "it holds more than its capacity");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_state({reinterpret_cast<const char*>(data), size});
  return 0;
}
