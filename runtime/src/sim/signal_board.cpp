#include "sim/signal_board.hpp"

#include <ringlet/channel.hpp>

#include <bitset>
#include <tuple>

namespace ringlet::detail {

class signal_board::subscription final : public signal_source, public list_node<subscription> {
 public:
  explicit subscription(signal_board& board) : board_(board) {
    std::tie(raise_, raised_) = make_channel<int>(highest);
    board.subscriptions_.push_back(*this);
  }

  ~subscription() override {
    if (is_linked()) board_.subscriptions_.remove(*this);
  }

  void add(int number) override { wanted_.set(number); }

  task<int> next() override {
    const int number = (co_await raised_.receive()).value();
    pending_.reset(number);
    co_return number;
  }

  bool offer(int number) {
    if (wanted_[number] && !pending_[number])
      pending_[number] = raise_.try_send(number).has_value();
    return wanted_[number];
  }

 private:
  signal_board& board_;
  std::bitset<highest + 1> wanted_, pending_;
  sender<int> raise_;
  receiver<int> raised_;
};

signal_board::~signal_board() {
  while (subscriptions_.pop_front()) {
  }
}

std::unique_ptr<signal_source> signal_board::subscribe() {
  return std::make_unique<subscription>(*this);
}

bool signal_board::deliver(int number) {
  bool wanted = false;
  subscriptions_.for_each([&](subscription& each) { wanted |= each.offer(number); });
  return wanted;
}

}  // namespace ringlet::detail
