#include "wire/lzw.hpp"

#include <ringlet/gossip/error.hpp>

#include "wire/bytes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace ringlet::gossip::wire {

namespace {

constexpr std::uint32_t clear_code = 256;
constexpr std::uint32_t end_code = 257;
constexpr std::uint32_t last_code = 4095;
constexpr std::size_t code_count = last_code + 1;
constexpr unsigned widest = 12;

/// Both sides count entries alike, and a code is as wide as the newest entry's number.
unsigned width_after(std::uint32_t newest) noexcept {
  return static_cast<unsigned>(std::bit_width(newest));
}

class code_writer {
 public:
  explicit code_writer(std::size_t expected) { out_.reserve(expected); }

  void put(std::uint32_t code, unsigned width) {
    bits_ |= code << bit_count_;
    for (bit_count_ += width; bit_count_ >= 8; bit_count_ -= 8, bits_ >>= 8)
      out_ += static_cast<char>(bits_);
  }

  std::size_t size() const noexcept { return out_.size() + (bit_count_ > 0 ? 1 : 0); }

  std::string finish() && {
    put(0, 7);
    return std::move(out_);
  }

 private:
  std::string out_;
  std::uint32_t bits_ = 0;
  unsigned bit_count_ = 0;
};

class code_reader {
 public:
  explicit code_reader(std::string_view input) noexcept : input_(input) {}

  std::optional<std::uint32_t> get(unsigned width) noexcept {
    for (; bit_count_ < width; bit_count_ += 8) {
      if (input_.empty()) return std::nullopt;
      bits_ |= std::uint32_t{byte_at(input_, 0)} << bit_count_;
      input_.remove_prefix(1);
    }
    const std::uint32_t code = bits_ & ((1U << width) - 1);
    bits_ >>= width;
    bit_count_ -= width;
    return code;
  }

 private:
  std::string_view input_;
  std::uint32_t bits_ = 0;
  unsigned bit_count_ = 0;
};

/// A hash table from a code and the byte after it to the code for both. It uses, and clears, only
/// as many slots as the input could half fill.
class dictionary {
 public:
  explicit dictionary(std::size_t input_size) noexcept
      : size_(std::bit_ceil(2 * std::clamp<std::size_t>(input_size, 1, code_count))) {
    clear();
  }

  void clear() noexcept { std::fill_n(slots_.begin(), size_, 0); }

  /// Holds `key << widest | code`, or is zero and the place for that.
  std::uint32_t& slot_for(std::uint32_t key) noexcept {
    for (std::size_t index = (key * 0x9e3779b1U) >> 19;; ++index) {
      std::uint32_t& slot = slots_[index & (size_ - 1)];
      if (slot == 0 || slot >> widest == key) return slot;
    }
  }

 private:
  std::size_t size_;
  std::array<std::uint32_t, 2 * code_count> slots_;
};

}  // namespace

std::optional<std::string> lzw_compress(std::string_view input, std::size_t limit) {
  code_writer codes(std::min(input.size(), limit));
  dictionary known(input.size());
  std::uint32_t newest = end_code;
  codes.put(clear_code, width_after(newest));
  for (std::size_t next = 0; next < input.size();) {
    std::uint32_t code = byte_at(input, next++);
    for (; next < input.size(); ++next) {
      const std::uint32_t key = (code << 8) | byte_at(input, next);
      std::uint32_t& slot = known.slot_for(key);
      if (slot == 0) {
        slot = (key << widest) | (newest + 1);
        break;
      }
      code = slot & last_code;
    }
    codes.put(code, width_after(newest));
    if (++newest == last_code) {
      codes.put(clear_code, widest);
      known.clear();
      newest = end_code;
    }
    if (codes.size() > limit) return std::nullopt;
  }
  codes.put(end_code, width_after(newest));
  if (codes.size() > limit) return std::nullopt;
  return std::move(codes).finish();
}

result<> lzw_expand(std::string_view input, std::size_t limit, std::string& out) {
  // Each entry is a stretch of the output: one code's string and the byte after it. So an entry
  // ends one byte after the next begins. An element is written before it is read.
  std::array<std::size_t, code_count + 1> starts;
  std::uint32_t newest = end_code;
  std::uint32_t next_start = end_code + 1;
  code_reader codes(input);
  out.clear();
  while (const auto code = codes.get(width_after(newest))) {
    if (*code == end_code) return {};
    if (*code == clear_code) {
      newest = end_code;
      next_start = end_code + 1;
      continue;
    }
    if (*code > newest) break;
    if (next_start < starts.size()) starts[next_start++] = out.size();
    const bool is_literal = *code < clear_code;
    const std::size_t size = is_literal ? 1 : starts[*code + 1] + 1 - starts[*code];
    if (size > limit - out.size()) return gossip_errc::message_too_long;
    if (is_literal) {
      out += static_cast<char>(*code);
    } else {
      // The last byte of the newest entry is the first of those appended here.
      out.append(out, starts[*code], size - 1);
      out += out[starts[*code] + size - 1];
    }
    newest = std::min(newest + 1, last_code);
  }
  return gossip_errc::malformed;
}

}  // namespace ringlet::gossip::wire
