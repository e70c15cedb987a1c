// The command line of an example that joins a cluster.
#pragma once

#include <ringlet/gossip/serf.hpp>
#include <ringlet/options.hpp>

#include "server_flags.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace examples {

struct gossip_flags {
  ringlet::runtime_options runtime;
  ringlet::gossip::node_options node;  ///< Without its addresses, which may need a look-up.
  std::string bind;
  std::string advertise;
  std::vector<std::string> seeds;
  ringlet::clock::duration join_timeout{};
  bool serf = false;
  ringlet::gossip::serf_tags tags;
  bool json = false;
};

/// Exits after `--help`. Throws `std::exception` for a bad flag.
gossip_flags parse_gossip_flags(const char* description, int argc, char** argv);

/// The same for a member that is a TCP server too, and has a server's flags as well.
gossip_flags parse_gossip_flags(const char* description, int argc, char** argv,
                                server_flags& server);

/// The parts of `text` that are not empty.
std::vector<std::string> split(std::string_view text, char separator);

/// Each word is `KEY=VALUE`. Throws `std::invalid_argument`.
ringlet::gossip::serf_tags to_tags(const std::vector<std::string>& words);

}  // namespace examples
