// msgpack maps as Go nodes write and read them. Reading allocates nothing: text and bytes are views
// of the input.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ringlet::gossip::wire {

/// Of maps and arrays within one value. No message needs more than four levels.
inline constexpr std::size_t deepest_msgpack = 32;

struct msgpack_value {
  /// `other` is what no message uses: a negative number, a float or an extension type.
  enum class kind : std::uint8_t { nil, flag, number, bytes, map, array, other };

  /// Each is false if the value is of another kind or does not fit. Nil is zero, or empty.
  template <std::unsigned_integral Number>
  bool get(Number& into) const noexcept {
    const bool is_flag = std::same_as<Number, bool> && type == kind::flag;
    if (type != kind::number && type != kind::nil && !is_flag) return false;
    into = static_cast<Number>(number);
    return number <= std::uint64_t{std::numeric_limits<Number>::max()};
  }
  bool get(std::string_view& into) const noexcept {
    into = bytes;
    return type == kind::bytes || type == kind::nil;
  }
  bool get(msgpack_value& into) const noexcept {
    into = *this;
    return true;
  }

  kind type = kind::nil;
  std::uint64_t number = 0;  ///< Of a map or an array, how many pairs or items it declares.
  std::string_view bytes{};  ///< Of a map or an array, all of its encoding, to be read in turn.
};

/// A key and a value to write.
struct field {
  field(std::string_view name, std::string_view text) noexcept
      : key(name), value{.type = msgpack_value::kind::bytes, .bytes = text} {}

  template <std::unsigned_integral Number>
  field(std::string_view name, Number number) noexcept
      : key(name),
        value{std::same_as<Number, bool> ? msgpack_value::kind::flag : msgpack_value::kind::number,
              number} {}

  /// A map or an array that is encoded already.
  field(std::string_view name, msgpack_value::kind container, std::string_view encoded) noexcept
      : key(name), value{.type = container, .bytes = encoded} {}

  /// Go writes absent bytes, unlike empty text, as nil.
  field or_nil() && noexcept {
    if (is_zero()) value.type = msgpack_value::kind::nil;
    return *this;
  }

  /// Leaves the key out if the value is zero, false or empty.
  field if_set() && noexcept {
    omitted = is_zero();
    return *this;
  }

  bool is_zero() const noexcept { return value.number == 0 && value.bytes.empty(); }

  std::string_view key;
  msgpack_value value;
  bool omitted = false;
};

/// Appends a map, as in `write_map(out, {{"LTime", time}, field("Payload", payload).or_nil()})`.
void write_map(std::string& out, std::span<const field> fields);
inline void write_map(std::string& out, std::initializer_list<field> fields) {
  write_map(out, std::span(fields.begin(), fields.size()));
}

/// Appends what comes before the `count` items of an array.
void write_array_head(std::string& out, std::size_t count);
void write_text(std::string& out, std::string_view text);

/// Finds the end of one value, in bytes that may arrive in pieces.
class value_scanner {
 public:
  enum class outcome : std::uint8_t { complete, incomplete, malformed };

  /// Takes what it has passed off the front of `input`. After `incomplete`, call it again with what
  /// it left and more. After `complete` it is ready for the next value.
  outcome skip(std::string_view& input);

 private:
  std::array<std::uint64_t, deepest_msgpack> values_left_{};
  std::size_t depth_ = 0;
};

/// How long the string at the front of `input` says it is, if it has a 32-bit length. Else zero.
std::size_t declared_long_size(std::string_view input) noexcept;

// Each of the following takes what it reads off the front of `input`, and fails if that is cut
// short, malformed, nested too deeply or of the wrong kind. Nil counts as an empty map or array.

std::optional<msgpack_value> read_value(std::string_view& input);

/// Reads only the head of a map or an array, and yields the count, which is the sender's claim.
std::optional<std::uint64_t> read_count(std::string_view& input, msgpack_value::kind container);

/// Calls `bool visit(const msgpack_value&)` for each item of an array. False from it is a failure.
bool for_each_item(std::string_view& input, auto visit) {
  const auto count = read_count(input, msgpack_value::kind::array);
  if (!count) return false;
  for (std::uint64_t i = 0; i < *count; ++i) {
    const auto item = read_value(input);
    if (!item || !visit(*item)) return false;
  }
  return true;
}

/// Calls `bool visit(std::string_view key, const msgpack_value&)` for each pair of a map.
bool for_each_pair(std::string_view& input, auto visit) {
  const auto count = read_count(input, msgpack_value::kind::map);
  if (!count) return false;
  for (std::uint64_t i = 0; i < *count; ++i) {
    std::string_view name;
    const auto key = read_value(input);
    if (!key || !key->get(name)) return false;
    const auto value = read_value(input);
    if (!value || !visit(name, *value)) return false;
  }
  return true;
}

/// A key to read, and where its value goes: into anything that `msgpack_value::get` takes.
struct binding {
  template <class Target>
  binding(std::string_view name, Target& into) noexcept
      : key(name), target(&into), store([](const msgpack_value& value, void* place) {
          return value.get(*static_cast<Target*>(place));
        }) {}

  std::string_view key;
  void* target;
  bool (*store)(const msgpack_value&, void*);
};

/// Reads a map, as in `read_map(input, {{"LTime", time}, {"Name", name}})`. Unknown keys are
/// skipped, and the target of a missing one is left as it is.
bool read_map(std::string_view& input, std::initializer_list<binding> bindings);

}  // namespace ringlet::gossip::wire
