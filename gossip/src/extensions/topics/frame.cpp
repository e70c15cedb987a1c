#include "extensions/topics/frame.hpp"

#include <ringlet/gossip/topics.hpp>

#include "extensions/bytes.hpp"

#include <algorithm>

namespace ringlet::gossip::detail::topics {
namespace {

using std::chrono::microseconds;

// Sums of these do not overflow.
constexpr std::uint64_t highest_number = std::uint64_t{1} << 62;
constexpr std::int64_t highest_age = std::int64_t{1} << 50;

constexpr std::size_t longest_sender = 255;

void put_age(std::string& out, clock::duration age) {
  put_number(out, std::clamp<std::int64_t>(age / microseconds(1), 0, highest_age));
}

clock::duration read_age(field_reader& fields) { return microseconds(fields.number(highest_age)); }

section read_section(field_reader& fields, std::size_t& room) {
  section read;
  progress& state = read.state;
  state.origin = {fields.bytes(longest_sender), fields.number()};
  state.next = fields.number(highest_number);
  state.first = state.next - fields.number(state.next);
  state.settled = state.next - fields.number(state.next);
  state.age_before = read_age(fields);
  if (state.origin.name.empty()) fields.fail();

  const std::uint64_t back = fields.number(state.next - state.first);
  read.start = state.next - back;
  const std::size_t count = fields.number(std::min<std::uint64_t>(back, room));
  room -= count;
  read.messages.reserve(count);
  while (read.messages.size() < count && fields.is_good()) {
    read.messages.push_back(
        {read_age(fields), fields.bytes(longest_topic), fields.bytes(longest_broadcast)});
    if (read.messages.back().topic.empty()) fields.fail();
  }
  return read;
}

}  // namespace

std::string encode(const frame& plain) {
  std::string out;
  put_number(out, plain.turn);
  for (const auto& [state, start, messages] : plain.sections) {
    put_bytes(out, state.origin.name);
    put_number(out, state.origin.life);
    put_number(out, state.next);
    put_number(out, state.next - state.first);
    put_number(out, state.next - state.settled);
    put_age(out, state.age_before);
    put_number(out, state.next - start);
    put_number(out, messages.size());
    for (const carried_message& each : messages) {
      put_age(out, each.age);
      put_bytes(out, each.topic);
      put_bytes(out, each.payload);
    }
  }
  return out;
}

std::optional<frame> decode(std::string_view bytes) {
  field_reader fields(bytes);
  frame read;
  read.turn = fields.number();
  for (std::size_t room = most_carried; fields.has_more();) {
    if (read.sections.size() == most_senders) return std::nullopt;
    read.sections.push_back(read_section(fields, room));
  }
  if (!fields.is_good()) return std::nullopt;
  return read;
}

}  // namespace ringlet::gossip::detail::topics
