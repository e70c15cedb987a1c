#pragma once

#include <ringlet/options.hpp>

#include <stdexcept>
#include <string_view>

namespace bench {

inline ringlet::scheduling parse_mode(std::string_view name) {
  if (name == "work-stealing") return ringlet::scheduling::work_stealing;
  if (name == "leader-followers") return ringlet::scheduling::leader_followers;
  throw std::invalid_argument("MODE must be work-stealing or leader-followers");
}

}  // namespace bench
