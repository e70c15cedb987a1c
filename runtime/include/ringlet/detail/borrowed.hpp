#pragma once

#include <ringlet/detail/foreign.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace ringlet::detail {

/// Work that refers to an argument, which may be a temporary. It can be neither copied nor moved,
/// and `co_await` and the combinators take it by value. So they get it only from the expression
/// that makes it, in which the argument still lives, and `spawn` never does.
template <class Work>
class [[nodiscard("co_await it")]] borrowed {
 public:
  template <class... Arguments>
    requires std::constructible_from<Work, Arguments...>
  [[gnu::always_inline]] borrowed(Arguments&&... arguments)
      : work(std::forward<Arguments>(arguments)...) {}

  borrowed(const borrowed& other) : work(std::move(const_cast<Work&>(other.work))) {
    static_assert(sizeof(Work) == 0,
                  "this refers to an argument that may be gone by then: await it in the expression "
                  "that makes it, or write a coroutine that owns the argument");
  }

  /// Like `co_await`, for a thread that is not a worker.
  auto get() && { return std::move(work).get(); }

  /// Only tells `value_of` the type.
  awaited_type<Work> await_resume();

  Work work;
};

template <class Work>
borrowed(Work) -> borrowed<Work>;

template <class Work>
inline constexpr bool is_borrowed = false;
template <class Work>
inline constexpr bool is_borrowed<borrowed<Work>> = true;

/// `std::move` for a combinator's parameter. The combinator must return a `wrapped_like`.
template <class Work>
[[gnu::always_inline]] inline auto&& unwrap(Work& parameter) noexcept {
  if constexpr (is_borrowed<Work>) {
    return std::move(parameter.work);
  } else {
    return std::move(parameter);
  }
}

template <class Work>
using unwrapped = std::remove_reference_t<decltype(unwrap(std::declval<Work&>()))>;

/// `Whole` borrows if one of its parts does.
template <class Whole, class... Parts>
using wrapped_like = std::conditional_t<(is_borrowed<Parts> || ...), borrowed<Whole>, Whole>;

}  // namespace ringlet::detail
