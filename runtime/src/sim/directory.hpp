#pragma once

#include <ringlet/io/name_answer.hpp>

#include <netinet/in.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace ringlet::detail {

struct host_addresses {
  in_addr v4;
  in6_addr v6;
  std::string v4_text;
  std::string v6_text;
};

/// The names and addresses of a simulation.
class directory {
 public:
  directory();

  /// `address` may be empty. Throws `std::invalid_argument`, and then changes nothing.
  host_addresses add_host(const std::string& name, const std::string& address);

  void set_name(const std::string& name, const std::vector<const host_addresses*>& hosts);
  io::name_answer look_up(const std::string& name) const;

 private:
  struct entry {
    in_addr v4;
    in6_addr v6;
  };

  in_addr choose_address(const std::string& wanted);

  std::unordered_map<std::string, std::vector<entry>> names_;
  std::unordered_set<std::uint32_t> taken_;
  std::uint32_t last_given_ = std::uint32_t{10} << 24;
};

}  // namespace ringlet::detail
