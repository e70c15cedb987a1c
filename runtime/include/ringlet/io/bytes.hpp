#pragma once

#include <ringlet/detail/compiler.hpp>

#include <sys/uio.h>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>

namespace ringlet {
namespace io {
class bytes;
}

namespace detail {

template <class Range>
concept byte_range = requires(Range& range) {
  requires sizeof(*std::data(range)) == 1;
  { std::size(range) } -> std::convertible_to<std::size_t>;
};

/// An argument, as `Range&&` deduces it, that takes its bytes with it at the end of its expression.
template <class Range>
concept temporary_bytes = byte_range<Range> && !std::is_lvalue_reference_v<Range> &&
                          !std::ranges::borrowed_range<std::remove_cv_t<Range>> &&
                          !std::same_as<std::remove_cv_t<Range>, io::bytes>;

}  // namespace detail

namespace io {

/// A view of bytes to send: text, a chunk, or any contiguous range of one-byte elements.
class bytes {
 public:
  bytes() = default;

  /// A string literal, without its terminator. Another array of `const char` needs a `std::span` or
  /// a `std::string_view` around it, to say whether a final zero counts.
  template <std::size_t Size>
  consteval bytes(const char (&literal)[Size]) noexcept  // NOLINT(modernize-avoid-c-arrays)
      : bytes(literal, literal[Size - 1] == '\0' ? Size - 1 : Size) {}

  /// All of the array.
  template <std::size_t Size>
  bytes(char (&array)[Size]) noexcept : bytes(array, Size) {}  // NOLINT(modernize-avoid-c-arrays)

  template <detail::byte_range Range>
    requires(!std::same_as<Range, bytes>)
  bytes(const Range& range) noexcept : bytes(std::data(range), std::size(range)) {}

  constexpr bytes(const void* data, std::size_t size) noexcept
      : view_{const_cast<void*>(data), size} {}

  const std::byte* data() const noexcept { return static_cast<const std::byte*>(view_.iov_base); }
  std::size_t size() const noexcept { return view_.iov_len; }

 private:
  iovec view_{};  // So that the kernel can read an array of these as it is.
};

/// A view of memory to read into: any contiguous range of one-byte elements that can be written.
class mutable_bytes : public std::span<std::byte> {
 public:
  template <detail::byte_range Range>
    requires std::is_lvalue_reference_v<Range> || std::ranges::borrowed_range<Range>
  mutable_bytes(Range&& range) noexcept : mutable_bytes(std::data(range), std::size(range)) {}

  mutable_bytes(void* data, std::size_t size) noexcept
      : span(static_cast<std::byte*>(data), size) {}
};

}  // namespace io
}  // namespace ringlet
