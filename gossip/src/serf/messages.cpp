#include "serf/messages.hpp"

#include "wire/msgpack_map.hpp"

#include <set>
#include <utility>

namespace ringlet::gossip {
namespace {

using wire::field;
using wire::msgpack_value;
using kind = msgpack_value::kind;

constexpr char tags_marker = '\xff';

/// Like `wire::for_each_item`, for a value that was read already. Nil has none.
bool visit_items(msgpack_value array, auto visit) {
  if (array.type != kind::array) return array.type == kind::nil;
  return wire::for_each_item(array.bytes, visit);
}

bool visit_pairs(msgpack_value map, auto visit) {
  if (map.type != kind::map) return map.type == kind::nil;
  return wire::for_each_pair(map.bytes, visit);
}

bool read_fields(msgpack_value map, std::initializer_list<wire::binding> bindings) {
  if (map.type != kind::map) return map.type == kind::nil;
  return wire::read_map(map.bytes, bindings);
}

}  // namespace

result<serf_tags> parse_tags(std::string_view meta) {
  serf_tags tags;
  if (meta.empty()) return tags;
  if (meta.front() != tags_marker) return serf_tags{{"role", std::string(meta)}};

  meta.remove_prefix(1);
  const auto add = [&tags](std::string_view key, const msgpack_value& value) {
    std::string_view text;
    if (!value.get(text)) return false;
    tags[std::string(key)] = text;
    return true;
  };
  if (!wire::for_each_pair(meta, add)) return gossip_errc::malformed;
  return tags;
}

namespace serf {
namespace {

/// A message's first byte. The others are answers to queries, which this node never asks.
enum class type : char { leave = 0, join = 1, state = 2, event = 3, query = 4, relay = 9 };

constexpr std::uint32_t query_flag_no_broadcast = 2;

/// A state of 20 MiB could otherwise list millions of empty entries. The rest are left out.
constexpr std::size_t most_listed = 65536;

any_message decode_intent(std::string_view bytes, bool leaves) {
  std::string_view member;
  lamport_time time = 0;
  if (!wire::read_map(bytes, {{"LTime", time}, {"Node", member}})) return {};
  return intent{std::string(member), time, leaves};
}

any_message decode_event(std::string_view bytes) {
  lamport_time time = 0;
  std::string_view name;
  std::string_view payload;
  bool coalesce = false;
  if (!wire::read_map(bytes,
                      {{"LTime", time}, {"Name", name}, {"Payload", payload}, {"CC", coalesce}}))
    return {};
  return timed_event{time, {std::string(name), std::string(payload), coalesce}};
}

any_message decode_query(std::string_view bytes) {
  query heard;
  std::uint32_t flags = 0;
  if (!wire::read_map(bytes, {{"LTime", heard.time}, {"ID", heard.id}, {"Flags", flags}}))
    return {};
  heard.spreads = (flags & query_flag_no_broadcast) == 0;
  return heard;
}

any_message decode_relay(std::string_view bytes) {
  std::string_view to;
  if (!wire::read_map(bytes, {{"DestName", to}})) return {};
  return relay{std::string(to), std::string(bytes)};
}

/// Serf takes a member that is listed as left to have left one tick after its listed time.
bool read_intents(const msgpack_value& times, const msgpack_value& left_members,
                  std::vector<intent>& into) {
  std::set<std::string_view> left;
  const auto add_left = [&](const msgpack_value& item) {
    std::string_view member;
    if (!item.get(member)) return false;
    if (left.size() < most_listed) left.insert(member);
    return true;
  };
  const auto add_intent = [&](std::string_view member, const msgpack_value& value) {
    lamport_time time = 0;
    if (!value.get(time)) return false;
    const bool leaves = left.contains(member);
    if (into.size() < most_listed)
      into.push_back({std::string(member), leaves ? time + 1 : time, leaves});
    return true;
  };
  return visit_items(left_members, add_left) && visit_pairs(times, add_intent);
}

/// A slot of Serf's ring buffer holds the events of one time, or is nil.
bool read_slot(const msgpack_value& slot, std::vector<timed_event>& into) {
  lamport_time time = 0;
  msgpack_value events;
  const auto add = [&](const msgpack_value& event) {
    std::string_view name;
    std::string_view payload;
    if (!read_fields(event, {{"Name", name}, {"Payload", payload}})) return false;
    if (into.size() < most_listed)
      into.push_back({time, {std::string(name), std::string(payload)}});
    return true;
  };
  return read_fields(slot, {{"LTime", time}, {"Events", events}}) && visit_items(events, add);
}

any_message decode_state(std::string_view bytes) {
  state remote;
  msgpack_value times;
  msgpack_value left;
  msgpack_value slots;
  const auto add_slot = [&](const msgpack_value& slot) { return read_slot(slot, remote.events); };
  if (!wire::read_map(bytes, {{"LTime", remote.member_clock},
                              {"StatusLTimes", times},
                              {"LeftMembers", left},
                              {"EventLTime", remote.event_clock},
                              {"Events", slots},
                              {"QueryLTime", remote.query_clock}}) ||
      !read_intents(times, left, remote.intents) || !visit_items(slots, add_slot))
    return {};
  return remote;
}

std::string typed(type first, std::initializer_list<field> fields) {
  std::string bytes(1, static_cast<char>(first));
  wire::write_map(bytes, fields);
  return bytes;
}

/// Serf does not mind that several slots have the same time.
std::string encode_slots(const std::vector<timed_event>& events) {
  std::string slots;
  wire::write_array_head(slots, events.size());
  for (const auto& [time, event] : events) {
    std::string only;
    wire::write_array_head(only, 1);
    wire::write_map(only, {{"Name", event.name}, field("Payload", event.payload).or_nil()});
    wire::write_map(slots, {{"Events", kind::array, only}, {"LTime", time}});
  }
  return slots;
}

}  // namespace

any_message decode(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::string_view body = bytes.substr(1);
  switch (static_cast<type>(bytes.front())) {
    case type::leave:
      return decode_intent(body, true);
    case type::join:
      return decode_intent(body, false);
    case type::state:
      return decode_state(body);
    case type::event:
      return decode_event(body);
    case type::query:
      return decode_query(body);
    case type::relay:
      return decode_relay(body);
  }
  return {};
}

std::string encode(const intent& message) {
  return typed(message.leaves ? type::leave : type::join,
               {{"LTime", message.time}, {"Node", message.member}});
}

std::string encode(const timed_event& message) {
  return typed(type::event, {{"CC", message.event.may_coalesce},
                             {"LTime", message.time},
                             {"Name", message.event.name},
                             field("Payload", message.event.payload).or_nil()});
}

std::string encode(const state& message) {
  std::vector<field> listed_times;
  std::size_t left_count = 0;
  std::string left_names;
  for (const auto& [member, time, leaves] : message.intents) {
    listed_times.emplace_back(member, leaves && time > 0 ? time - 1 : time);
    if (!leaves) continue;
    wire::write_text(left_names, member);
    ++left_count;
  }
  std::string times;
  wire::write_map(times, listed_times);
  std::string left;
  wire::write_array_head(left, left_count);
  left += left_names;

  return typed(type::state, {{"EventLTime", message.event_clock},
                             {"Events", kind::array, encode_slots(message.events)},
                             {"LTime", message.member_clock},
                             {"LeftMembers", kind::array, left},
                             {"QueryLTime", message.query_clock},
                             {"StatusLTimes", kind::map, times}});
}

std::string encode(const serf_tags& tags) {
  std::vector<field> fields;
  for (const auto& [key, value] : tags) fields.emplace_back(key, value);
  std::string meta(1, tags_marker);
  wire::write_map(meta, fields);
  return meta;
}

}  // namespace serf
}  // namespace ringlet::gossip
