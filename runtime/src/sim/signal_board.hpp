#pragma once

#include <ringlet/detail/intrusive_list.hpp>

#include "driver/signal_source.hpp"

namespace ringlet::detail {

/// The signal sets of a simulated process.
class signal_board : immovable {
 public:
  ~signal_board();

  std::unique_ptr<signal_source> subscribe();

  /// False if no set wants it.
  bool deliver(int number);

 private:
  class subscription;

  intrusive_list<subscription> subscriptions_;
};

}  // namespace ringlet::detail
