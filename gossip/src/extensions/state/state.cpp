#include "extensions/port.hpp"

namespace ringlet::gossip::detail {

std::unique_ptr<extension> make_state(extension_port /*port*/) {
  struct unwritten final : extension {
    task<> run() override { co_return; }
  };
  return std::make_unique<unwritten>();
}

}  // namespace ringlet::gossip::detail
