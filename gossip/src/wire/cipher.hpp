#pragma once

#include <ringlet/gossip/key.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::gossip::wire {

/// AES-GCM with one key, in memberlist's layout. Any number of threads may use it at once. It
/// throws `std::runtime_error` if OpenSSL itself fails.
class cipher {
 public:
  /// The version, the nonce and the tag.
  static constexpr std::size_t overhead = 1 + 12 + 16;

  explicit cipher(const key& secret);
  ~cipher();

  /// Appends to `out`. `associated` is authenticated and not sent.
  void seal(std::string_view plain, std::string_view associated, std::string& out) const;

  /// Replaces `plain`. False if this key did not seal it, or it has been changed.
  bool open(std::string_view sealed, std::string_view associated, std::vector<char>& plain) const;

 private:
  class context;

  std::unique_ptr<context> borrow() const;
  void give_back(std::unique_ptr<context> used) const;

  key secret_;

  // A context costs more to set up than to use. These are not per thread, so that they, and the key
  // schedule in them, end with the key.
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<context>> idle_;
};

}  // namespace ringlet::gossip::wire
