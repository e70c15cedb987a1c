#include "driver/driver_choice.hpp"
#include "support/runtime.hpp"

#include <cerrno>

using namespace ringlet;
using namespace ringlet::detail;

namespace {

/// A kernel that counts rings as locked memory.
class stingy_host final : public real_host {
 public:
  explicit stingy_host(unsigned entries) : entries_left_(entries) {}

  std::unique_ptr<driver> make_driver(const driver_options& options) override {
    if (options.kind == io_driver::io_uring && options.entries > entries_left_)
      throw std::system_error(ENOMEM, std::system_category(), "RLIMIT_MEMLOCK");
    return real_host::make_driver(options);
  }

 private:
  unsigned entries_left_;
};

driver_info choice(unsigned entries_allowed, io_driver demand) {
  stingy_host machine(entries_allowed);
  return choose_drivers(machine, {.threads = 2, .driver = demand}, 2).info;
}

}  // namespace

TEST_CASE("too little locked memory gives smaller rings, and then epoll, and is named", "[once]") {
  const driver_info smaller = choice(100, io_driver::io_uring);
  CHECK(smaller.kind == io_driver::io_uring);
  CHECK(smaller.reason.starts_with("its rings have only 64 entries: RLIMIT_MEMLOCK"));

  const driver_info fallback = choice(0, io_driver::automatic);
  CHECK(fallback.kind == io_driver::epoll);
  CHECK(fallback.reason.starts_with("RLIMIT_MEMLOCK"));
  CHECK_THROWS_AS(choice(0, io_driver::io_uring), std::system_error);
}
