#pragma once

#include <ringlet/when_all.hpp>

#include <optional>
#include <tuple>
#include <utility>

namespace ringlet {

namespace detail {

template <class... T>
class any_awaiter final : public pack_join<T...> {
 public:
  any_awaiter(const typename pack_join<T...>::child_array& children, promise_base& parent,
              std::source_location here) noexcept
      : pack_join<T...>(children) {
    parent.set_position(here);
    this->defer_all(children, parent);
  }

  std::tuple<std::optional<non_void<T>>...> await_resume() {
    this->rethrow_if_failed();
    return [this]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<std::optional<non_void<T>>...>(
          take(this->strands_[I], std::get<I>(this->values_))...);
    }(std::index_sequence_for<T...>());
  }

 private:
  void on_child_ended(ending how) noexcept override {
    if (how == ending::threw) this->keep_exception();
    this->stop_children();
  }

  bool parent_unwinds() noexcept override {
    bool no_value = true;
    for (const strand& child : this->strands_) no_value &= child.is_valueless();
    return no_value;
  }

  template <class Value>
  static std::optional<non_void<Value>> take(const strand& child, slot<Value>& value) {
    if (child.is_valueless()) return std::nullopt;
    return std::optional<non_void<Value>>(std::in_place, take_non_void(value));
  }
};

}  // namespace detail

/// Runs all of `work` until one finishes, cancels the rest, and waits until they have stopped.
/// Yields a tuple with an optional for each. At least one holds a value, and several do if they
/// finished together: no result is dropped. An exception from any of them passes through.
///
/// Cancelling it cancels every child. If one yields a value regardless, the tuple is delivered.
template <runnable... Work>
  requires(sizeof...(Work) > 0)
auto when_any(Work... work) {
  using pack = detail::task_pack<detail::any_awaiter, value_of<Work>...>;
  return detail::wrapped_like<pack, Work...>(as_task(detail::unwrap(work))...);
}

}  // namespace ringlet
