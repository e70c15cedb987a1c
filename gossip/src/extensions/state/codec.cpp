#include "extensions/state/codec.hpp"

#include "extensions/bytes.hpp"

#include <algorithm>

namespace ringlet::gossip::detail::replication {
namespace {

constexpr std::size_t longest_owner = 255;
constexpr std::size_t most_heads = 16384;

struct writer {
  void operator()(const head& each) const {
    put_bytes(out, each.owner);
    put_number(out, each.at.epoch);
    put_number(out, each.at.version);
    put_number(out, each.weight);
  }

  void operator()(const summary& message) const {
    put_word(out, message.hash);
    put_flag(message.wants_reply);
  }

  void operator()(const update& message) const {
    (*this)(message.to);
    put_number(out, message.base);
    put_number(out, message.floor);
    for (const change& each : message.changes) {
      put_number(out, each.version);
      put_bytes(out, each.key);
      put_flag(each.value.has_value());
      if (each.value) put_bytes(out, *each.value);
    }
  }

  void operator()(const piece& message) const {
    put_flag(message.is_last);
    put_bytes(out, message.bytes);
  }

  void operator()(const notice& message) const { (*this)(message.news); }
  void operator()(const survey& /*empty*/) const {}
  void operator()(const digest& message) const { std::ranges::for_each(message.heads, *this); }
  void operator()(const request& message) const { std::ranges::for_each(message.heads, *this); }
  void operator()(const finish& message) const { put_flag(message.was_busy); }

  void put_flag(bool is_set) const { put_number(out, is_set ? 1 : 0); }

  std::string& out;
};

bool read_flag(field_reader& fields) { return fields.number(1) == 1; }

std::string_view read_name(field_reader& fields, std::size_t longest) {
  const std::string_view name = fields.bytes(longest);
  if (name.empty()) fields.fail();
  return name;
}

head read_head(field_reader& fields) {
  return {read_name(fields, longest_owner),
          {fields.number(highest_number), fields.number(highest_number)},
          fields.number(state_limits::per_member)};
}

/// Their order rules out asking for one member's state many times over.
std::vector<head> read_heads(field_reader& fields) {
  std::vector<head> heads;
  while (fields.has_more()) {
    const head next = read_head(fields);
    if (heads.size() == most_heads || (!heads.empty() && next.owner <= heads.back().owner))
      fields.fail();
    heads.push_back(next);
  }
  return heads;
}

bool repeats_a_key(const std::vector<change>& changes) {
  std::vector<std::string_view> keys(changes.size());
  std::ranges::transform(changes, keys.begin(), &change::key);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

update read_update(field_reader& fields) {
  update found{read_head(fields)};
  const std::uint64_t version = found.to.at.version;
  found.base = fields.number(version);
  found.floor = fields.number(found.base == 0 ? version : found.base);
  std::size_t weight = 0;
  for (std::uint64_t previous = found.base; fields.has_more();) {
    change next{fields.number(version), read_name(fields, state_limits::longest_key), {}};
    if (read_flag(fields)) next.value = fields.bytes(state_limits::longest_value);
    weight += next.weight();
    if (next.version <= previous || weight > heaviest_update) fields.fail();
    previous = next.version;
    found.changes.push_back(next);
  }
  if (version == 0 || repeats_a_key(found.changes)) fields.fail();
  return found;
}

state_message read_message(field_reader& fields) {
  switch (fields.number(std::variant_size_v<state_message> - 1)) {
    case 0:
      return summary{fields.word(), read_flag(fields)};
    case 1:
      return read_update(fields);
    case 2:
      return notice{read_head(fields)};
    case 3:
      return survey{};
    case 4:
      return digest{read_heads(fields)};
    case 5:
      return request{read_heads(fields)};
    case 6:
      return piece{read_flag(fields), read_name(fields, longest_piece)};
    default:
      return finish{read_flag(fields)};
  }
}

}  // namespace

std::string encode(const state_message& message) {
  std::string out;
  put_number(out, message.index());
  std::visit(writer{out}, message);
  return out;
}

std::optional<state_message> decode(std::string_view bytes) {
  field_reader fields(bytes);
  state_message found = read_message(fields);
  if (!fields.is_good() || fields.has_more()) return std::nullopt;
  return found;
}

}  // namespace ringlet::gossip::detail::replication
