#pragma once

#include <ringlet/detail/compiler.hpp>

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

namespace ringlet::detail {

/// `T`, or something that a tuple can hold in place of `void`.
template <class T>
using non_void = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

/// Where a task puts its value. The owner learns elsewhere whether it did.
template <class T>
class slot {
 public:
  template <class From>
  void put(From&& value) {
    value_.emplace(std::forward<From>(value));
  }
  T take() { return std::move(*value_); }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  std::optional<T> value_;
};

/// With nothing to destroy there is nothing to initialise either, which the fork path notices.
template <class T>
  requires std::is_trivially_destructible_v<T>
class slot<T> {
 public:
  slot() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero it.

  template <class From>
  void put(From&& value) {
    ::new (static_cast<void*>(&value_)) T(std::forward<From>(value));
  }
  T take() { return std::move(value_); }

 private:
  union {
    T value_;
  };
};

template <>
class slot<void> {
 public:
  void take() const noexcept {}
};

template <class T>
non_void<T> take_non_void(slot<T>& from) {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    return from.take();
  }
}

}  // namespace ringlet::detail
