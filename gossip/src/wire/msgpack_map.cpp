#include "wire/msgpack_map.hpp"

#include "wire/bytes.hpp"

#include <msgpack/null_visitor.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

#include <algorithm>

namespace ringlet::gossip::wire {

namespace {

using kind = msgpack_value::kind;
using outcome = value_scanner::outcome;

/// Gathers the packer's many small writes, which cost more when each goes to the string.
class appender {
 public:
  explicit appender(std::string& out) noexcept : out_(out) {}

  void write(const char* data, std::size_t size) {
    if (size > pending_.size() - used_) flush();
    if (size > pending_.size()) {
      out_.append(data, size);
    } else {
      std::copy_n(data, size, pending_.data() + used_);
      used_ += size;
    }
  }

  void flush() {
    out_.append(pending_.data(), used_);
    used_ = 0;
  }

 private:
  std::string& out_;
  std::array<char, 256> pending_;
  std::size_t used_ = 0;
};

void pack_raw(msgpack::packer<appender>& packer, std::string_view bytes) {
  packer.pack_v4raw(static_cast<std::uint32_t>(bytes.size()));
  packer.pack_v4raw_body(bytes.data(), static_cast<std::uint32_t>(bytes.size()));
}

bool is_container(const msgpack_value& value) noexcept {
  return value.type == kind::map || value.type == kind::array;
}

/// Takes one scalar, or the head of a container, where it stops the parser.
struct token_visitor : msgpack::null_visitor {
  void init() const { *token = {.type = kind::other}; }

  bool visit_nil() const { return take({}); }
  bool visit_boolean(bool flag) const { return take({kind::flag, flag ? 1U : 0U}); }
  bool visit_positive_integer(std::uint64_t number) const { return take({kind::number, number}); }

  // This is called for the signed encodings, whatever the value.
  bool visit_negative_integer(std::int64_t number) const {
    return number < 0 || visit_positive_integer(static_cast<std::uint64_t>(number));
  }

  bool visit_str(const char* data, std::uint32_t size) const {
    return take({kind::bytes, 0, {data, size}});
  }
  bool visit_bin(const char* data, std::uint32_t size) const { return visit_str(data, size); }
  bool start_array(std::uint32_t count) const { return !take({kind::array, count}); }
  bool start_map(std::uint32_t count) const { return !take({kind::map, count}); }

  bool take(const msgpack_value& value) const {
    *token = value;
    return true;
  }

  msgpack_value* token = nullptr;
};

/// `msgpack::parse` would build one of these, and allocate its stack, for each call.
struct tokenizer {
  token_visitor visitor;
  msgpack::detail::parse_helper<token_visitor> parser{visitor};
};

std::size_t container_head_size(std::uint8_t first) noexcept {
  if (first == 0xdc || first == 0xde) return 3;
  return first == 0xdd || first == 0xdf ? 5 : 1;
}

/// Takes constant time, however long a string is, and takes nothing unless the token is complete.
outcome read_token(std::string_view& input, msgpack_value& token) {
  if (input.empty()) return outcome::incomplete;
  thread_local tokenizer tokens;
  tokens.visitor.token = &token;
  tokens.parser.init();
  std::size_t size = 0;
  const auto status = tokens.parser.execute(input.data(), input.size(), size);
  if (is_container(token)) {
    size = container_head_size(byte_at(input, 0));
  } else if (status != msgpack::PARSE_SUCCESS) {
    return status == msgpack::PARSE_CONTINUE ? outcome::incomplete : outcome::malformed;
  }
  input.remove_prefix(size);
  return outcome::complete;
}

}  // namespace

void write_map(std::string& out, std::span<const field> fields) {
  appender sink(out);
  msgpack::packer<appender> packer(sink);
  packer.pack_map(static_cast<std::uint32_t>(std::ranges::count(fields, false, &field::omitted)));
  for (const auto& [key, value, omitted] : fields) {
    if (omitted) continue;
    pack_raw(packer, key);
    if (value.type == kind::bytes) {
      pack_raw(packer, value.bytes);
    } else if (value.type == kind::number) {
      packer.pack_uint64(value.number);
    } else if (is_container(value)) {
      sink.write(value.bytes.data(), value.bytes.size());
    } else if (value.type != kind::flag) {
      packer.pack_nil();
    } else if (value.number != 0) {
      packer.pack_true();
    } else {
      packer.pack_false();
    }
  }
  sink.flush();
}

void write_array_head(std::string& out, std::size_t count) {
  appender sink(out);
  msgpack::packer<appender>(sink).pack_array(static_cast<std::uint32_t>(count));
  sink.flush();
}

void write_text(std::string& out, std::string_view text) {
  appender sink(out);
  msgpack::packer<appender> packer(sink);
  pack_raw(packer, text);
  sink.flush();
}

outcome value_scanner::skip(std::string_view& input) {
  for (;;) {
    msgpack_value token;
    if (const outcome status = read_token(input, token); status != outcome::complete) return status;
    if (is_container(token) && token.number > 0) {
      if (depth_ == deepest_msgpack) return outcome::malformed;
      values_left_[depth_++] = token.type == kind::map ? 2 * token.number : token.number;
      continue;
    }
    while (depth_ > 0 && --values_left_[depth_ - 1] == 0) --depth_;
    if (depth_ == 0) return outcome::complete;
  }
}

std::size_t declared_long_size(std::string_view input) noexcept {
  if (input.size() < 5) return 0;
  const std::uint8_t first = byte_at(input, 0);
  const bool is_long = first == 0xc6 || first == 0xc9 || first == 0xdb;  // bin, ext and raw
  return is_long ? read_big_endian<std::uint32_t>(input.substr(1)) : 0;
}

std::optional<msgpack_value> read_value(std::string_view& input) {
  const std::string_view start = input;
  msgpack_value value;
  if (read_token(input, value) != outcome::complete) return std::nullopt;
  if (is_container(value)) {
    input = start;
    if (value_scanner().skip(input) != outcome::complete) return std::nullopt;
    value.bytes = start.substr(0, start.size() - input.size());
  }
  return value;
}

std::optional<std::uint64_t> read_count(std::string_view& input, kind container) {
  msgpack_value head;
  if (read_token(input, head) != outcome::complete) return std::nullopt;
  if (head.type != container && head.type != kind::nil) return std::nullopt;
  return head.number;
}

bool read_map(std::string_view& input, std::initializer_list<binding> bindings) {
  return for_each_pair(input, [&](std::string_view key, const msgpack_value& value) {
    const binding* bound = std::ranges::find(bindings, key, &binding::key);
    return bound == bindings.end() || bound->store(value, bound->target);
  });
}

}  // namespace ringlet::gossip::wire
