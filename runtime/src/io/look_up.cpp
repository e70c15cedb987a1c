#include <ringlet/io/look_up.hpp>

#include "toolkit/runtime_core.hpp"

namespace ringlet::io {

task<name_answer> look_up(std::string name) {
  detail::host& machine = detail::host::current();
  const permit slot = co_await detail::runtime_core::current().look_up_slots.acquire();
  co_return co_await blocking("resolve " + name, [&] { return machine.look_up(name); });
}

}  // namespace ringlet::io
