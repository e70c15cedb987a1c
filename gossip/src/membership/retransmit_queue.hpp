#pragma once

#include "wire/encode.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace ringlet::gossip::detail {

/// Encoded messages that ride on packets until each has been sent its number of times. Those with
/// the most sends left go first, and of them the newest.
class retransmit_queue {
 public:
  /// Replaces the message about `subject`, unless that is empty.
  void push(std::string_view subject, std::string message, unsigned sends);

  void fill(wire::compound& packet);

  /// Drops those whose turn would come last.
  void keep_at_most(std::size_t count);

  bool has_message_about(std::string_view subject) const { return subjects_.contains(subject); }
  std::size_t size() const noexcept { return items_.size(); }
  bool empty() const noexcept { return items_.empty(); }

 private:
  struct turn {
    auto operator<=>(const turn&) const = default;

    unsigned sends_left;
    std::uint64_t number;
  };
  using subject_index = std::map<std::string, turn, std::less<>>;

  struct item {
    std::string message;
    bool has_subject;
    subject_index::iterator subject;
  };

  std::map<turn, item, std::greater<>> items_;
  subject_index subjects_;
  std::uint64_t pushed_ = 0;
};

}  // namespace ringlet::gossip::detail
