// Makes the mistake that its argument names.
#include <ringlet/ringlet.hpp>

#include <optional>
#include <string_view>

namespace {

ringlet::task<> nothing() { co_return; }

ringlet::task<> err(std::string_view mistake, std::optional<ringlet::runtime>& runtime) {
  if (mistake == "block-on") runtime->block_on(nothing());
  if (mistake == "destroy") runtime.reset();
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
  std::optional<ringlet::runtime> runtime(std::in_place);
  runtime->block_on(err(mistake, runtime));
} catch (...) {
  return 1;
}
