// Random trees of every combinator, cancelled at random points.
#include "support/runtime.hpp"

#include <random>
#include <stdexcept>

using namespace ringlet;

namespace {

struct tally {
  std::atomic<int> frames = 0;
  std::atomic<int> values = 0;
  std::atomic<int> thrown = 0;
  std::atomic<int> caught = 0;
};

class tree {
 public:
  tree(tally& counts, unsigned seed, int depth)
      : counts_(&counts), frame_(counts.frames), random_(seed), depth_(depth) {}

  task<test::tracked> operator()() {
    const auto choice = depth_ == 0 ? random_() % 5 : 5 + (random_() % 8);
    if (choice < 5) {
      co_await leaf(choice);
    } else {
      co_await branch(choice - 5);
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
    if (choice == 7) {
      try {
        co_await when_all(first, second);
      } catch (const std::runtime_error&) {
        ++counts_->caught;
      }
    }
  }

  task<> in_group(tree& first, tree& second) {
    const group_options options{.grace = random_() % 2 ? moment() : delay(0s)};
    co_await with_group(options, [&](task_group& group) -> task<> {
      group.spawn([&]() -> task<> { co_await first(); });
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

TEST_CASE("in any tree, every frame and value is destroyed and every exception is seen, once") {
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
    CHECK(counts.frames == 0);
    CHECK(counts.values == 0);
    CHECK(counts.thrown > 0);
    CHECK(counts.thrown == counts.caught + static_cast<int>(log.lines().size()));
  }
}
