#include <ringlet/detail/misuse.hpp>

#include <cstdio>
#include <cstdlib>

namespace ringlet::detail {

void misuse(const char* advice) noexcept {
  std::fprintf(stderr, "ringlet: %s\n", advice);
  std::abort();
}

}  // namespace ringlet::detail
