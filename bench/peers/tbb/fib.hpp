#pragma once

#include <oneapi/tbb/task_group.h>

namespace bench {

// Both children go to the group, as both go to `when_all` in ringlet's version. Calling the second
// in place would be faster, but only half of the calls would then be tasks.
inline long fib(int n) {
  if (n < 2) return n;
  long first = 0;
  long second = 0;
  tbb::task_group children;
  children.run([&first, n] { first = fib(n - 1); });
  children.run([&second, n] { second = fib(n - 2); });
  children.wait();
  return first + second;
}

}  // namespace bench
