// Makes the mistake that its argument names.
#include <ringlet/ringlet.hpp>
#include <ringlet/simulation.hpp>

#include <cstdlib>
#include <memory>
#include <string_view>
#include <thread>

namespace {

ringlet::task<> nothing() { co_return; }

ringlet::task<> err(std::string_view mistake, std::unique_ptr<ringlet::runtime>& runtime) {
  if (mistake == "block-on") runtime->block_on(nothing());
  if (mistake == "destroy") runtime.reset();
  if (mistake == "get") ringlet::event().wait().get();
  if (mistake == "latch") ringlet::latch(1).count_down(2);
  if (mistake == "empty-sender") static_cast<void>(co_await ringlet::sender<int>().send(1));
  if (mistake == "event-gone") {
    auto event = std::make_unique<ringlet::event>();
    co_await ringlet::when_all(event->wait(), [&]() -> ringlet::task<> {
      co_await ringlet::sleep_for(std::chrono::milliseconds(1));
      event = nullptr;
    });
  }
  if (mistake == "task-twice") {
    ringlet::task<> once = nothing();
    co_await once;
    co_await once;
  }
  if (mistake == "handle-twice") {
    auto once = ringlet::spawn(nothing());
    co_await once;
    co_await once;
  }
  if (mistake == "result") static_cast<void>(*ringlet::result<int>(std::errc::io_error));
}

void wake_from_a_thread() {
  ringlet::event ready;
  ringlet::sim::world world(1);
  const auto waiting = world.tester().spawn(ready.wait());
  world.run_for(std::chrono::seconds(1));
  std::thread([&ready] { ready.set(); }).join();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  if (mistake == "get-in-simulation") ringlet::sim::world(1).tester().spawn(nothing()).get();
  if (mistake == "thread-in-simulation") wake_from_a_thread();
  if (mistake == "abort-in-sweep")
    ringlet::sim::for_each_seed(9, [](std::uint64_t seed) { seed == 7 ? std::abort() : void(); });
  if (mistake == "spawn") ringlet::spawn(nothing()).detach();
  auto runtime = std::make_unique<ringlet::runtime>(ringlet::runtime_options{.threads = 1});
  runtime->block_on(err(mistake, runtime));
} catch (...) {
  return 1;
}
