#pragma once

#include <ringlet/detail/misuse.hpp>
#include <ringlet/detail/slot.hpp>

#include <concepts>
#include <system_error>
#include <type_traits>
#include <utility>
#include <variant>

namespace ringlet {

namespace detail {

[[noreturn, gnu::cold]] void throw_error(std::error_code error);

template <class T>
concept error_like =
    std::same_as<T, std::error_code> || std::same_as<T, std::errc> || std::is_error_code_enum_v<T>;

}  // namespace detail

/// A value, or the reason why there is none. Operations that are expected to fail now and then
/// return it. The members mean what they mean in `std::expected<T, std::error_code>`.
template <class T = void>
class [[nodiscard]] result {
  using stored = detail::non_void<T>;

 public:
  using value_type = T;
  using error_type = std::error_code;

  result() = default;

  template <std::convertible_to<stored> From = stored>
    requires(!std::derived_from<std::remove_cvref_t<From>, result> &&
             !detail::error_like<std::remove_cvref_t<From>>)
  result(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}

  /// A value that could be mistaken for an error.
  result(std::in_place_t, stored value) : state_(std::in_place_index<0>, std::move(value)) {}

  template <detail::error_like Error>
  result(Error error) noexcept : state_(std::in_place_index<1>, to_code(error)) {}

  bool has_value() const noexcept { return state_.index() == 0; }
  explicit operator bool() const noexcept { return has_value(); }

  /// An empty code if there is a value.
  std::error_code error() const noexcept {
    const std::error_code* code = std::get_if<1>(&state_);
    return code ? *code : std::error_code();
  }

  /// Throws `std::system_error` if there is no value.
  decltype(auto) value() & { return checked(*this); }
  decltype(auto) value() const& { return checked(*this); }
  T value() && { return checked(std::move(*this)); }

  stored& operator*() & noexcept { return *present(state_); }
  const stored& operator*() const& noexcept { return *present(state_); }
  stored&& operator*() && noexcept { return std::move(*present(state_)); }
  stored* operator->() noexcept { return present(state_); }
  const stored* operator->() const noexcept { return present(state_); }

  template <class Other = stored>
  stored value_or(Other&& other) const& {
    return has_value() ? **this : static_cast<stored>(std::forward<Other>(other));
  }
  template <class Other = stored>
  stored value_or(Other&& other) && {
    return has_value() ? std::move(**this) : static_cast<stored>(std::forward<Other>(other));
  }

  /// Passes the value to `next`, which returns a result.
  template <class Next>
  auto and_then(Next next) && {
    using next_result = decltype(std::move(*this).pass_to(next));
    return has_value() ? std::move(*this).pass_to(next) : next_result(error());
  }
  template <class Next>
  auto and_then(Next next) const& {
    return result(*this).and_then(std::move(next));
  }

  /// Passes the value to `next`, and wraps what that returns.
  template <class Next>
  auto transform(Next next) && {
    using next_value = decltype(std::move(*this).pass_to(next));
    if (!has_value()) return result<next_value>(error());
    if constexpr (std::is_void_v<next_value>) {
      std::move(*this).pass_to(next);
      return result<>();
    } else {
      return result<next_value>(std::in_place, std::move(*this).pass_to(next));
    }
  }
  template <class Next>
  auto transform(Next next) const& {
    return result(*this).transform(std::move(next));
  }

  /// Passes the error to `recover`, which returns a result.
  template <class Recover>
  result or_else(Recover recover) && {
    if (has_value()) return std::move(*this);
    return recover(error());
  }
  template <class Recover>
  result or_else(Recover recover) const& {
    return result(*this).or_else(std::move(recover));
  }

 private:
  static std::error_code to_code(std::errc error) noexcept { return std::make_error_code(error); }
  static std::error_code to_code(std::error_code error) noexcept { return error; }

  static auto* present(auto& state) noexcept {
    auto* value = std::get_if<0>(&state);
    if (!value) [[unlikely]]
      detail::misuse("a result that holds an error was dereferenced: test it, or call value()");
    return value;
  }

  template <class Self>
  static decltype(auto) checked(Self&& self) {
    if (!self.has_value()) detail::throw_error(self.error());
    if constexpr (!std::is_void_v<T>) return *std::forward<Self>(self);
  }

  auto pass_to(auto& next) && {
    if constexpr (std::is_void_v<T>) {
      return next();
    } else {
      return next(std::move(**this));
    }
  }

  std::variant<stored, std::error_code> state_;
};

namespace detail {

template <class T>
concept is_result = std::derived_from<T, result<typename T::value_type>>;

/// A type that holds a `T` or an error. A result can already do that, so it is not wrapped again.
template <class T>
using fallible = std::conditional_t<is_result<T>, T, result<T>>;

template <class T>
fallible<T> make_fallible(non_void<T>&& value) {
  if constexpr (is_result<T>) {
    return std::move(value);
  } else {
    return result<T>(std::in_place, std::move(value));
  }
}

template <class T>
fallible<T> take_fallible(slot<T>& from) {
  return make_fallible<T>(take_non_void(from));
}

}  // namespace detail
}  // namespace ringlet
