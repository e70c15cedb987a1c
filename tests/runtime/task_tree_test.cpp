// Random trees of every combinator, cancelled at random points.
#include "support/runtime.hpp"

#include <memory>
#include <random>
#include <stdexcept>

using namespace ringlet;

namespace {

using item = std::unique_ptr<int>;

struct tally {
  /// Notes the fate of an item, if it still is one.
  void settle(const item& held) {
    if (held) ++fates.at(*held);
  }

  std::pair<sender<item>, receiver<item>> narrow = make_channel<item>(1);
  std::pair<sender<item>, receiver<item>> wide = make_channel<item>(3);
  mutex lock;
  int guarded = 0;
  std::atomic<int> entries = 0;
  std::atomic<int> items = 0;
  std::vector<std::atomic<int>> fates = std::vector<std::atomic<int>>(20'000);
  std::atomic<int> frames = 0;
  std::atomic<int> values = 0;
  std::atomic<int> thrown = 0;
  std::atomic<int> caught = 0;
};

/// An item that its sender accounts for, unless a channel has taken it.
struct offer : detail::immovable {
  explicit offer(tally& of) : counts(of), held(std::make_unique<int>(of.items++)) {}
  ~offer() { counts.settle(held); }

  tally& counts;
  item held;
};

class tree {
 public:
  tree(tally& counts, unsigned seed, int depth)
      : counts_(&counts), frame_(counts.frames), random_(seed), depth_(depth) {}

  task<test::tracked> operator()() {
    if (depth_ > 0) {
      co_await branch(random_() % 10);
    } else if (random_() % 2) {
      co_await leaf(random_() % 6);
    } else {
      // The other end may never come, and this may be shielded.
      static_cast<void>(co_await timeout(moment(), exchange(random_() % 5)));
    }
    co_return test::tracked(counts_->values);
  }

 private:
  tree child() { return {*counts_, static_cast<unsigned>(random_()), depth_ - 1}; }
  delay moment() { return std::chrono::microseconds(random_() % 300); }

  task<> leaf(unsigned choice) {
    if (choice == 0) co_await yield();
    if (choice == 1) co_await sleep_for(moment());
    if (choice == 2) co_await test::fib(static_cast<int>(random_() % 12));
    if (choice == 3 && random_() % 4 == 0) {
      ++counts_->thrown;
      throw std::runtime_error("planted");
    }
    if (choice == 4) co_await blocking([] {});
  }

  task<> exchange(unsigned choice) {
    auto& [out, in] = random_() % 2 ? counts_->narrow : counts_->wide;
    if (choice == 0) {
      offer fresh(*counts_);
      (co_await out.send(std::move(fresh.held))).value();
    } else if (choice == 1) {
      counts_->settle((co_await in.receive()).value());
    } else if (choice == 2) {
      offer fresh(*counts_);
      auto chosen = co_await select(counts_->wide.first.send(std::move(fresh.held)), in.receive());
      if (auto* received = std::get_if<1>(&chosen)) counts_->settle(received->value());
    } else if (choice == 3) {
      auto [first, second] = co_await when_any(counts_->narrow.second.receive(), in.receive());
      if (first) counts_->settle(first->value());
      if (second) counts_->settle(second->value());
    } else {
      const permit held = co_await counts_->lock.lock();
      ++counts_->guarded;
      ++counts_->entries;
      co_await yield();
    }
  }

  task<> branch(unsigned choice) {
    tree first = child();
    tree second = child();
    if (choice == 0) co_await when_all(first, second, child());
    if (choice == 1) co_await when_any(first, second);
    if (choice == 2) static_cast<void>(co_await timeout(moment(), when_all(first, second)));
    if (choice == 3) co_await shield(first);
    if (choice == 4) static_cast<void>(co_await catch_cancellation(when_all(first, second)));
    if (choice == 5) co_await in_group(first, second);
    if (choice == 6) {
      auto beside = spawn(first);
      co_await second();
      co_await beside;
    }
    if (choice == 8) co_await when_all(std::vector{first, second, child()});
    if (choice == 9) co_await with_priority(static_cast<priority>(random_() % 3), first);
    if (choice == 7) {
      try {
        co_await when_all(first, second);
      } catch (const std::runtime_error&) {
        ++counts_->caught;
      }
    }
  }

  task<> in_group(tree& first, tree& second) {
    const group_options options{.grace = random_() % 2 ? moment() : delay(0s),
                                .limit = 1 + (random_() % 2)};
    co_await with_group(options, [&](task_group& group) -> task<> {
      group.spawn([&]() -> task<> { co_await first(); });
      group.spawn(priority::low, yield());
      co_await second();
      if (random_() % 2) group.cancel();
    });
  }

  tally* counts_;
  test::tracked frame_;
  std::mt19937 random_;
  int depth_;
};

}  // namespace

TEST_CASE("in any tree, every frame, value, item and exception is accounted for, once") {
  for (unsigned round = 0; round < 10; ++round) {
    CAPTURE(round);
    tally counts;
    const test::captured_log log;
    {
      runtime rt(test::options(1 + (round % 5)));
      for (unsigned seed = round * 1000; seed < (round * 1000) + 60; ++seed) {
        try {
          static_cast<void>(rt.block_on(timeout((seed % 20) * 50us, tree(counts, seed, 5))));
        } catch (const std::runtime_error&) {
          ++counts.caught;
        }
      }
    }
    for (const auto* channel : {&counts.narrow, &counts.wide})
      while (const auto left = channel->second.try_receive()) counts.settle(*left);
    CHECK(counts.items > 0);
    CHECK(std::count(counts.fates.begin(), counts.fates.end(), 1) == counts.items);
    CHECK(counts.guarded == counts.entries);
    CHECK(counts.lock.try_lock());
    CHECK(counts.frames == 0);
    CHECK(counts.values == 0);
    CHECK(counts.thrown > 0);
    CHECK(counts.thrown == counts.caught + static_cast<int>(log.lines().size()));
  }
}
