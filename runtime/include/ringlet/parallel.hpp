#pragma once

#include <ringlet/detail/loop_pace.hpp>
#include <ringlet/when_all.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>
#include <variant>

namespace ringlet {

namespace detail {

template <class Index, class T, class Map, class Combine>
struct reduction {
  /// Modular, so that a range may be wider than the largest `Index`.
  static Index advanced(Index index, std::size_t count) noexcept {
    return static_cast<Index>(static_cast<std::size_t>(index) + count);
  }

  // To be vectorised, the loop must hold its body, and keep its locals out of a coroutine's frame.
  [[gnu::noinline]] RINGLET_INLINE_CALLEES T fold(T sum, Index first, Index last) const {
    for (Index i = first; i < last; ++i) sum = combine(std::move(sum), map(i));
    return sum;
  }

  task<T> piece(T sum, Index first, std::size_t count) const {
    loop_pace pace(iterations);
    while (count > 0) {
      const std::size_t block = pace.next_block(count);
      if (block == 0) {
        const std::size_t half = count / 2;
        auto [left, right] =
            co_await when_all(piece(std::move(sum), first, half),
                              piece(identity, advanced(first, half), count - half));
        co_return combine(std::move(left), std::move(right));
      }
      sum = fold(std::move(sum), first, advanced(first, block));
      first = advanced(first, block);
      count -= block;
    }
    co_return sum;
  }

  std::size_t iterations;
  T identity;
  Map map;
  Combine combine;
};

template <class Range>
concept indexable = std::ranges::random_access_range<Range> && std::ranges::sized_range<Range> &&
                    (std::is_lvalue_reference_v<Range> || std::ranges::borrowed_range<Range>);

/// Turns a function of an element into a function of its index.
template <class Range, class Function>
auto by_index(Range& range, Function function) {
  using iterator = std::ranges::iterator_t<Range>;
  using element = std::iter_reference_t<iterator>;
  using returned = std::invoke_result_t<const Function&, element>;
  // A reference could be to an element that was made for this one call.
  using safe =
      std::conditional_t<std::is_reference_v<element>, returned, std::remove_cvref_t<returned>>;
  return [first = std::ranges::begin(range),
          function = std::move(function)](std::iter_difference_t<iterator> i)
             RINGLET_INLINE_CALLEES -> safe { return function(first[i]); };
}

}  // namespace detail

/// Yields `identity` combined with `map(i)` for every `i` from `first` up to, but without, `last`,
/// on as many workers as are free. It chooses its own grain, and lets other tasks run meanwhile.
///
/// `combine` must be associative, and is given its operands in order. Their grouping varies, and
/// with it the rounding of floating-point sums. Both functions are called from several threads at
/// once. An exception, or cancelling it, stops the loop soon with some iterations not run.
template <std::integral First, std::integral Last, std::copy_constructible T, class Map,
          class Combine>
task<T> parallel_reduce(First first, Last last, T identity, Map map, Combine combine) {
  using index = std::common_type_t<First, Last>;
  if (std::cmp_greater_equal(+first, +last)) co_return identity;
  if (std::is_unsigned_v<index> && std::cmp_less(+first, 0))
    detail::misuse("a parallel loop runs from a negative to an unsigned index: make both signed");
  const std::size_t count = static_cast<std::size_t>(last) - static_cast<std::size_t>(first);
  const detail::reduction<index, T, Map, Combine> loop{count, identity, std::move(map),
                                                       std::move(combine)};
  co_return co_await loop.piece(std::move(identity), first, count);
}

/// The same over the elements of a range, which must outlive it.
template <detail::indexable Range, class T, class Map, class Combine>
task<T> parallel_reduce(Range&& range, T identity, Map map, Combine combine) {
  return parallel_reduce(0, std::ranges::distance(range), std::move(identity),
                         detail::by_index(range, std::move(map)), std::move(combine));
}

/// Calls `body(i)` for every index, in the manner of `parallel_reduce`.
template <std::integral First, std::integral Last, class Body>
task<> parallel_for(First first, Last last, Body body) {
  using index = std::common_type_t<First, Last>;
  static_assert(!detail::awaitable<std::invoke_result_t<const Body&, index>>,
                "the body of a parallel loop cannot await: use when_all over a range of tasks");
  const auto visit = [&body = std::as_const(body)](index i) RINGLET_INLINE_CALLEES {
    body(i);
    return std::monostate();
  };
  const auto nothing = [](std::monostate, std::monostate) { return std::monostate(); };
  co_await parallel_reduce(first, last, std::monostate(), visit, nothing);
}

/// The same over the elements of a range, which must outlive it.
template <detail::indexable Range, class Body>
task<> parallel_for(Range&& range, Body body) {
  return parallel_for(0, std::ranges::distance(range), detail::by_index(range, std::move(body)));
}

}  // namespace ringlet
