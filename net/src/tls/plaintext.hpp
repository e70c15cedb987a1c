#pragma once

#include <ringlet/io/bytes.hpp>

#include <algorithm>
#include <cstddef>
#include <span>

namespace ringlet::net::tls::detail {

/// The part of a send that is not encrypted yet.
class plaintext {
 public:
  explicit plaintext(std::span<const io::bytes> pieces) noexcept : later_(pieces) {
    for (const io::bytes& piece : pieces) size_ += piece.size();
  }

  std::size_t size() const noexcept { return size_; }

  /// Takes as much as `spare` could hold. It is copied there only if it lies in several pieces.
  std::span<const std::byte> take(std::span<std::byte> spare) noexcept {
    const std::size_t wanted = std::min(spare.size(), size_);
    std::span<const std::byte> part = take_from_one_piece(wanted);
    if (part.size() == wanted) return part;
    for (std::size_t gathered = 0;; part = take_from_one_piece(wanted - gathered)) {
      std::ranges::copy(part, spare.subspan(gathered).begin());
      gathered += part.size();
      if (gathered == wanted) return spare.first(wanted);
    }
  }

 private:
  std::span<const std::byte> take_from_one_piece(std::size_t most) noexcept {
    for (; current_.empty() && !later_.empty(); later_ = later_.subspan(1))
      current_ = {later_.front().data(), later_.front().size()};
    const auto part = current_.first(std::min(most, current_.size()));
    current_ = current_.subspan(part.size());
    size_ -= part.size();
    return part;
  }

  std::span<const std::byte> current_;
  std::span<const io::bytes> later_;
  std::size_t size_ = 0;
};

}  // namespace ringlet::net::tls::detail
