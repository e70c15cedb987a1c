#include "wire/encode.hpp"

#include "wire/bytes.hpp"
#include "wire/message_type.hpp"
#include "wire/msgpack_map.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace ringlet::gossip::wire {

namespace {

template <std::size_t Size>
std::string_view as_text(const std::array<std::uint8_t, Size>& bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), Size};
}

std::string_view host_of(const address& place) noexcept {
  return as_text(place.bytes).substr(0, place.size);
}

/// Writes keys in alphabetical order, as Go nodes do.
struct writer {
  void record(message_type type, std::initializer_list<field> fields) const {
    append_type(out, type);
    write_map(out, fields);
  }

  void operator()(const ping& message) const {
    record(message_type::ping, {{"Node", message.node},
                                field("Rl", message.extensions).if_set(),
                                {"SeqNo", message.number},
                                field("SourceAddr", host_of(message.source)).if_set(),
                                field("SourceNode", message.source_node).if_set(),
                                field("SourcePort", message.source.port).if_set()});
  }

  void operator()(const indirect_ping& message) const {
    record(message_type::indirect_ping, {{"Nack", message.wants_nack},
                                         {"Node", message.node},
                                         {"Port", message.target.port},
                                         field("RlCheck", message.check_port).if_set(),
                                         {"SeqNo", message.number},
                                         field("SourceAddr", host_of(message.source)).if_set(),
                                         field("SourceNode", message.source_node).if_set(),
                                         field("SourcePort", message.source.port).if_set(),
                                         {"Target", host_of(message.target)}});
  }

  void operator()(const ack& message) const {
    record(message_type::ack, {field("Payload", "").or_nil(),
                               field("Rl", message.extensions).if_set(),
                               {"SeqNo", message.number}});
  }

  void operator()(const nack& message) const {
    record(message_type::nack,
           {field("RlRefused", message.refused).if_set(), {"SeqNo", message.number}});
  }

  void operator()(const alive& message) const {
    append_type(out, message_type::alive);
    member(message, "Node", field("State", 0U).if_set());
  }

  void operator()(const suspect& message) const { accuse(message_type::suspect, message); }
  void operator()(const dead& message) const { accuse(message_type::dead, message); }

  void operator()(const error& message) const {
    record(message_type::error, {{"Error", message.text}});
  }

  void operator()(const push_pull& message) const {
    record(message_type::push_pull, {{"Join", message.join},
                                     {"Nodes", message.entries.size()},
                                     {"UserStateLen", message.user_state.size()}});
    for (const entry& each : message.entries)
      member(each, "Name", {"State", static_cast<std::uint8_t>(each.status)});
    out += message.user_state;
  }

  void operator()(const user& message) const {
    append_type(out, message_type::user);
    if (on_stream) write_map(out, {{"UserMsgLen", message.payload.size()}});
    out += message.payload;
  }

  void operator()(const extension& message) const {
    append_type(out, message_type::extension);
    if (on_stream) append_big_endian<std::uint32_t>(out, message.payload.size());
    out += message.payload;
  }

  void accuse(message_type type, const accusation& message) const {
    record(type,
           {{"From", message.from}, {"Incarnation", message.incarnation}, {"Node", message.node}});
  }

  void member(const alive& subject, std::string_view name_key, const field& status) const {
    write_map(out, {{"Addr", host_of(subject.place)},
                    {"Incarnation", subject.incarnation},
                    field("Meta", subject.meta).or_nil(),
                    {name_key, subject.node},
                    {"Port", subject.place.port},
                    field("Rl", subject.extensions).if_set(),
                    status,
                    {"Vsn", as_text(subject.speaks)}});
  }

  std::string& out;
  bool on_stream;
};

std::string write(const auto& message, bool on_stream) {
  std::string out;
  out.reserve(95);  // Most messages then take one allocation.
  std::visit(writer{out, on_stream}, message);
  return out;
}

}  // namespace

std::string encode(const datagram_message& message) { return write(message, false); }
std::string encode_for_stream(const stream_message& message) { return write(message, true); }

std::size_t compound::room() const noexcept {
  const std::size_t used = header_size + (size_per_part * (count_ + 1)) + parts_.size();
  if (count_ == most_parts || used >= budget_) return 0;
  return std::min<std::size_t>(budget_ - used, std::numeric_limits<std::uint16_t>::max());
}

void compound::add(std::string_view part) {
  append_big_endian<std::uint16_t>(lengths_, part.size());
  parts_ += part;
  ++count_;
}

std::string compound::finish() && {
  if (count_ == 1) return std::move(parts_);
  std::string whole;
  whole.reserve(header_size + lengths_.size() + parts_.size());
  append_type(whole, message_type::compound);
  append_big_endian<std::uint8_t>(whole, count_);
  whole.append(lengths_).append(parts_);
  return whole;
}

}  // namespace ringlet::gossip::wire
