// Feeds frames to a broadcast tree. The input is a series of steps: a byte that picks a link and an
// action, and bytes after their length.
#include "extensions/bytes.hpp"
#include "extensions/topics/tree.hpp"
#include "require.hpp"

#include <cstdint>

namespace {

using namespace ringlet::gossip::detail;
using topics::tree;

constexpr std::size_t link_count = 4;

void drain(tree& subject, tree::time_point now) {
  for (tree::link_id id = 0; id < link_count; ++id) {
    while (subject.has_output(id)) {
      const std::string bytes = topics::encode(subject.take_output(id, now));
      const std::optional<topics::frame> again = topics::decode(bytes);
      require(again && topics::encode(*again) == bytes, "a frame does not survive its own codec");
    }
  }
  for (const tree::delivery& each : subject.deliveries)
    require((each.message != nullptr) != (each.lost > 0), "a delivery is neither news nor loss");
  subject.deliveries.clear();
}

void fuzz_topics(std::string_view input) {
  const ringlet::gossip::profile timing;
  const auto nobody = [](std::string_view) { return false; };
  tree::time_point now(std::chrono::hours(1));
  tree subject({"me", 1}, timing, now);
  for (std::size_t i = 0; i < link_count; ++i) subject.open(true, now);

  for (field_reader steps(input); steps.has_more();) {
    const std::uint64_t step = steps.number(127);
    const std::string_view bytes = steps.bytes(input.size());
    const tree::link_id id = step % link_count;
    const std::uint64_t action = step / link_count;
    if (action == 0) {
      const std::optional<topics::frame> heard = topics::decode(bytes);
      if (heard && subject.receive(id, *heard, now)) continue;
      subject.close(id, now);
      subject.open(false, now);
    } else if (action == 1) {
      subject.publish("topic", std::string(bytes), now);
    } else {
      now += std::chrono::milliseconds(1 << (action % 24));
      subject.tick(now, nobody);
      drain(subject, now);
    }
  }
  subject.tick(now + std::chrono::hours(1), nobody);
  require(subject.held() == 0, "messages are held for ever");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_topics({reinterpret_cast<const char*>(data), size});
  return 0;
}
