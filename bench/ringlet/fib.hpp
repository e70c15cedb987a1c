#pragma once

#include <ringlet/when_all.hpp>

namespace bench {

inline ringlet::task<long> fib(int n) {
  if (n < 2) co_return n;
  auto [a, b] = co_await ringlet::when_all(fib(n - 1), fib(n - 2));
  co_return a + b;
}

}  // namespace bench
