#pragma once

#include <ringlet/detail/operation.hpp>

#include <concepts>
#include <coroutine>

namespace ringlet::detail {

/// An await that never waits, for work that may need no other: there a cancelled task unwinds, and
/// one that has had its time slice lets the others run.
class [[nodiscard]] checkpoint final : public operation {
 public:
  template <std::derived_from<promise_base> Promise>
  bool await_suspend(std::coroutine_handle<Promise> task) noexcept {
    return !may_go_on(task.promise()) && begin(task.promise());
  }
  void await_resume() const noexcept {}

 private:
  status advance(bool /*cancelled*/) noexcept override { return status::done; }
  void interrupt() noexcept override {}
  void describe_wait(wait_report& /*report*/) const override {}
};

}  // namespace ringlet::detail
