// What an example says about its cluster: one line for each event, for people or as JSON.
#pragma once

#include <ringlet/gossip/serf.hpp>

#include "console.hpp"
#include "flags.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

/// A JSON string, with its quotes. What is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// Each function waits while standard output is full, and is cancelled like `line_printer::print`.
class output {
 public:
  explicit output(const gossip_flags& flags)
      : observer_(flags.node.name), json_(flags.json), serf_(flags.serf) {}

  /// `event` is `ready`, `join`, `update`, `leave` or `fail`.
  ringlet::task<> member(const char* event, const ringlet::gossip::member& subject);
  ringlet::task<> members(const std::vector<ringlet::gossip::member>& all);
  ringlet::task<> message(const ringlet::gossip::message& received);
  ringlet::task<> message(const ringlet::gossip::user_event& received);
  ringlet::task<> message(const ringlet::gossip::topic_message& received);
  ringlet::task<> state(const std::string& owner, const std::string& key,
                        const std::optional<std::string>& value);
  ringlet::task<> aggregate(const ringlet::gossip::estimate& found);
  ringlet::task<> error(const std::string& what);

 private:
  struct report;
  ringlet::task<> print(const char* event, report said);

  std::string observer_;
  bool json_;
  bool serf_;
  line_printer printer_;
};

}  // namespace examples
