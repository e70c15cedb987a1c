#include "extensions/aggregates/entries.hpp"

#include <ringlet/gossip/aggregate.hpp>

#include "extensions/bytes.hpp"

#include <array>
#include <bit>

namespace ringlet::gossip::detail::aggregates {
namespace {

constexpr unsigned chosen_flag = 1;
constexpr unsigned answer_flag = 2;
constexpr unsigned sound_flag = 4;

constexpr std::size_t half_amount = 16;

/// The top byte stays free, so that the amounts of all of a member's links cannot overflow.
constexpr std::size_t longest_amount = (2 * half_amount) - 1;

void put_amount(std::string& out, const amount& number) {
  const amount size = number.magnitude();
  std::array<char, 2 * half_amount> bytes{};
  for (std::size_t i = 0; i < half_amount; ++i) {
    bytes[i] = static_cast<char>(size.fraction() >> (8 * i));
    bytes[half_amount + i] = static_cast<char>(size.whole() >> (8 * i));
  }
  std::string_view digits(bytes.data(), bytes.size());
  while (digits.ends_with('\0')) digits.remove_suffix(1);
  std::size_t skipped = 0;
  for (; digits.starts_with('\0'); ++skipped) digits.remove_prefix(1);
  put_number(out, (2 * skipped) + (number.is_negative() ? 1 : 0));
  put_bytes(out, digits);
}

amount read_amount(field_reader& fields) {
  const std::uint64_t head = fields.number((2 * longest_amount) - 1);
  std::size_t place = head / 2;
  std::array<__uint128_t, 2> halves{};
  for (const char digit : fields.bytes(longest_amount - place)) {
    halves[place / half_amount] |= __uint128_t{static_cast<std::uint8_t>(digit)}
                                   << (8 * (place % half_amount));
    ++place;
  }
  const amount size(halves[1], halves[0]);
  return head % 2 == 1 ? -size : size;
}

void put_value(std::string& out, double value) {
  put_word(out, std::bit_cast<std::uint64_t>(value));
}

double read_value(field_reader& fields) {
  const auto value = std::bit_cast<double>(fields.word());
  if (!is_valid_value(value)) fields.fail();
  return value;
}

std::uint8_t read_hops(field_reader& fields) {
  return static_cast<std::uint8_t>(fields.number(out_of_reach));
}

void put_report(std::string& out, const entry& report) {
  const belief& believed = report.believed;
  for (const std::uint64_t each : {report.epoch, report.number, report.acknowledged})
    put_number(out, each);
  put_number(out, (report.has_chosen ? chosen_flag : 0) | (report.wants_answer ? answer_flag : 0) |
                      (believed.is_sound ? sound_flag : 0));
  for (const amount& each : {report.pushed.sum, report.pushed.holders, report.pushed.weight})
    put_amount(out, each);
  put_value(out, believed.average);
  put_value(out, believed.share);
  for (const extreme& each : {believed.minimum, believed.maximum}) {
    put_value(out, each.value);
    put_number(out, each.hops);
  }
  put_number(out, believed.nearest_holder);
}

void read_report(field_reader& fields, entry& report) {
  report.epoch = fields.number();
  report.number = fields.number();
  report.acknowledged = fields.number();
  const std::uint64_t flags = fields.number(chosen_flag | answer_flag | sound_flag);
  report.has_chosen = (flags & chosen_flag) != 0;
  report.wants_answer = (flags & answer_flag) != 0;
  report.pushed = {read_amount(fields), read_amount(fields), read_amount(fields)};
  report.believed = {.average = read_value(fields),
                     .share = read_value(fields),
                     .minimum = {read_value(fields), read_hops(fields)},
                     .maximum = {read_value(fields), read_hops(fields)},
                     .nearest_holder = read_hops(fields),
                     .is_sound = (flags & sound_flag) != 0};
  if (report.epoch == 0 || report.believed.share < 0 || report.believed.share > 1) fields.fail();
}

}  // namespace

bool is_valid_name(std::string_view name) noexcept {
  return !name.empty() && name.size() <= longest_aggregate_name;
}

bool is_valid_value(double value) noexcept { return std::abs(value) <= largest_aggregate_value; }

void put_entry(std::string& out, const entry& added) {
  put_number(out, static_cast<std::uint64_t>(added.kind));
  put_bytes(out, added.name);
  if (added.kind != entry_kind::knock) put_number(out, added.echoed_epoch);
  if (added.kind == entry_kind::report) put_report(out, added);
}

std::optional<std::vector<entry>> read_entries(std::string_view datagram) {
  std::vector<entry> entries;
  field_reader fields(datagram);
  while (fields.has_more()) {
    entry& next = entries.emplace_back();
    next.kind = static_cast<entry_kind>(fields.number(static_cast<unsigned>(entry_kind::report)));
    next.name = fields.bytes(longest_aggregate_name);
    if (!is_valid_name(next.name)) fields.fail();
    if (next.kind != entry_kind::knock) next.echoed_epoch = fields.number();
    if (next.kind == entry_kind::report) read_report(fields, next);
  }
  if (!fields.is_good() || entries.empty()) return std::nullopt;
  return entries;
}

}  // namespace ringlet::gossip::detail::aggregates
