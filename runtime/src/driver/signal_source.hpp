#pragma once

#include <ringlet/detail/immovable.hpp>
#include <ringlet/task.hpp>

#include <memory>

namespace ringlet::detail {

/// Where a `signal_set` gets its signals from.
class signal_source : immovable {
 public:
  static constexpr int highest = 64;

  virtual ~signal_source() = default;

  /// `number` is from 1 to `highest`. Throws `std::system_error` if it cannot be caught.
  virtual void add(int number) = 0;
  virtual task<int> next() = 0;
};

}  // namespace ringlet::detail
