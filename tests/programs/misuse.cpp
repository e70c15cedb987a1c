// Makes the mistake that its argument names.
#include <ringlet/ringlet.hpp>

#include <memory>
#include <string_view>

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

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  if (mistake == "spawn") ringlet::spawn(nothing()).detach();
  auto runtime = std::make_unique<ringlet::runtime>(ringlet::runtime_options{.threads = 1});
  runtime->block_on(err(mistake, runtime));
} catch (...) {
  return 1;
}
