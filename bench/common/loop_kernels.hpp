// The bodies of the parallel loops. Each adds to its element, so that an iteration that is skipped
// or repeated changes the checksum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace bench {

class loop_output {
 public:
  explicit loop_output(long count) : values_(static_cast<std::size_t>(count)) {}

  std::uint32_t* data() { return values_.data(); }

  /// Also clears the elements for the next run.
  long take_checksum() {
    long sum = 0;
    for (std::uint32_t& value : values_) sum += std::exchange(value, 0);
    return sum;
  }

 private:
  std::vector<std::uint32_t> values_;
};

/// Only shifts, sums and exclusive ors, which every x86-64 processor can do on vectors.
constexpr std::uint32_t scramble(long index, int rounds) {
  auto bits = static_cast<std::uint32_t>(index) + 1;
  for (int i = 0; i < rounds; ++i) {
    bits ^= bits << 13U;
    bits += bits >> 7U;
  }
  return bits;
}

/// For `for-even`: a few nanoseconds each, if the loop around it is vectorised.
struct even_kernel {
  std::uint32_t* values;
  long count;

  void operator()(long i) const { values[i] += scramble(i, 24); }
};

/// For `for-uneven`: one run of neighbours, a thousandth of the range, has nearly all the work. It
/// lies off centre, so that halving the range a few times does not share it out.
struct uneven_kernel {
  std::uint32_t* values;
  long count;

  void operator()(long i) const {
    const long first_heavy = count / 10 * 7;
    const bool heavy = i >= first_heavy && i <= first_heavy + (count / 1000);
    values[i] += heavy ? scramble(i, 40'000) : scramble(i, 1);
  }
};

}  // namespace bench
