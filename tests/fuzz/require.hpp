#pragma once

#include <cstdio>
#include <cstdlib>

/// Aborts, which is how a fuzz target reports.
inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", what);
  std::abort();
}
