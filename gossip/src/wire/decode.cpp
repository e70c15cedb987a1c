#include "wire/decode.hpp"

#include <ringlet/gossip/error.hpp>

#include "wire/bytes.hpp"
#include "wire/limits.hpp"
#include "wire/message_type.hpp"
#include "wire/msgpack_map.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::gossip::wire {

namespace {

/// An address as it is in a map, before it is checked.
struct raw_address {
  address checked() const noexcept {
    if (host.size() != 4 && host.size() != 16) return {};
    address made{.port = port, .size = static_cast<std::uint8_t>(host.size())};
    std::copy_n(unsigned_data(host), host.size(), made.bytes.begin());
    return made;
  }

  /// Go nodes reply to a source only if it has both parts.
  address as_source() const noexcept { return port == 0 ? address{} : checked(); }

  std::string_view host{};
  std::uint16_t port = 0;
};

bool read(std::string_view& input, ping& into) {
  raw_address source;
  const bool is_valid = read_map(input, {{"Node", into.node},
                                         {"Rl", into.extensions},
                                         {"SeqNo", into.number},
                                         {"SourceAddr", source.host},
                                         {"SourceNode", into.source_node},
                                         {"SourcePort", source.port}});
  into.source = source.as_source();
  return is_valid;
}

bool read(std::string_view& input, indirect_ping& into) {
  raw_address target;
  raw_address source;
  const bool is_valid = read_map(input, {{"Nack", into.wants_nack},
                                         {"Node", into.node},
                                         {"Port", target.port},
                                         {"RlCheck", into.check_port},
                                         {"SeqNo", into.number},
                                         {"SourceAddr", source.host},
                                         {"SourceNode", into.source_node},
                                         {"SourcePort", source.port},
                                         {"Target", target.host}});
  into.target = target.checked();
  into.source = source.as_source();
  return is_valid && !into.target.empty();
}

bool read(std::string_view& input, ack& into) {
  return read_map(input, {{"Rl", into.extensions}, {"SeqNo", into.number}});
}

bool read(std::string_view& input, nack& into) {
  return read_map(input, {{"RlRefused", into.refused}, {"SeqNo", into.number}});
}

bool read(std::string_view& input, accusation& into) {
  return read_map(input,
                  {{"From", into.from}, {"Incarnation", into.incarnation}, {"Node", into.node}});
}

bool read(std::string_view& input, error& into) { return read_map(input, {{"Error", into.text}}); }

/// Leaves the address empty if it is unusable.
bool read_member(std::string_view& input, std::string_view name_key, alive& into,
                 msgpack_value& status) {
  raw_address place;
  std::string_view speaks;
  if (!read_map(input, {{"Addr", place.host},
                        {"Incarnation", into.incarnation},
                        {"Meta", into.meta},
                        {name_key, into.node},
                        {"Port", place.port},
                        {"Rl", into.extensions},
                        {"State", status},
                        {"Vsn", speaks}}))
    return false;
  into.place = place.checked();
  std::copy_n(unsigned_data(speaks), std::min(speaks.size(), into.speaks.size()),
              into.speaks.begin());
  return true;
}

bool read(std::string_view& input, alive& into) {
  msgpack_value ignored;
  return read_member(input, "Node", into, ignored) && !into.place.empty();
}

template <class Message>
std::optional<Message> read_record(std::string_view message) {
  message.remove_prefix(1);
  Message record;
  if (!read(message, record)) return std::nullopt;
  return record;
}

template <class Message>
result<stream_message> read_stream_record(std::string_view message) {
  if (const auto record = read_record<Message>(message)) return *record;
  return gossip_errc::malformed;
}

result<stream_message> read_push_pull(const stream_head& head, std::string_view rest) {
  push_pull exchange{.join = head.join};
  for (std::size_t i = 0; i < head.entries; ++i) {
    entry member;
    msgpack_value status;
    if (!read_member(rest, "Name", member, status)) return gossip_errc::malformed;
    std::uint8_t number = 0;
    if (!status.get(number) || number > static_cast<std::uint8_t>(state::left)) continue;
    member.status = static_cast<state>(number);
    if (!member.place.empty()) exchange.entries.push_back(member);
  }
  exchange.user_state = rest;
  return exchange;
}

}  // namespace

std::optional<datagram_message> decode(std::string_view message) {
  if (message.empty()) return std::nullopt;
  switch (type_of(message)) {
    case message_type::ping:
      return read_record<ping>(message);
    case message_type::indirect_ping:
      return read_record<indirect_ping>(message);
    case message_type::ack:
      return read_record<ack>(message);
    case message_type::nack:
      return read_record<nack>(message);
    case message_type::alive:
      return read_record<alive>(message);
    case message_type::suspect:
      return read_record<suspect>(message);
    case message_type::dead:
      return read_record<dead>(message);
    case message_type::user:
      return user{message.substr(1)};
    case message_type::extension:
      return extension{message.substr(1)};
    default:
      return std::nullopt;
  }
}

result<stream_head> read_stream_head(std::string_view& message) {
  const message_type type = type_of(message);
  message.remove_prefix(1);
  stream_head head;
  bool is_valid = true;
  if (type == message_type::push_pull) {
    is_valid = read_map(
        message,
        {{"Join", head.join}, {"Nodes", head.entries}, {"UserStateLen", head.payload_size}});
  } else if (type == message_type::user) {
    is_valid = read_map(message, {{"UserMsgLen", head.payload_size}});
  } else if (type == message_type::extension) {
    head.payload_size = read_big_endian<std::uint32_t>(message);
    message.remove_prefix(sizeof(std::uint32_t));
  }
  if (!is_valid) return gossip_errc::malformed;
  if (head.entries > most_push_pull_entries || head.payload_size > longest_stream_payload)
    return gossip_errc::message_too_long;
  return head;
}

result<stream_message> decode_from_stream(std::string_view message) {
  std::string_view rest = message;
  const auto head = read_stream_head(rest);
  if (!head) return head.error();
  switch (type_of(message)) {
    case message_type::ping:
      return read_stream_record<ping>(message);
    case message_type::ack:
      return read_stream_record<ack>(message);
    case message_type::error:
      return read_stream_record<error>(message);
    case message_type::push_pull:
      return read_push_pull(*head, rest);
    case message_type::user:
      return user{rest};
    case message_type::extension:
      return extension{rest};
    default:
      return gossip_errc::malformed;
  }
}

}  // namespace ringlet::gossip::wire
