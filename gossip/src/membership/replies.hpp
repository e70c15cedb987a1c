#pragma once

#include <ringlet/channel.hpp>
#include <ringlet/net/endpoint.hpp>
#include <ringlet/random.hpp>

#include <cstdint>
#include <mutex>
#include <tuple>
#include <unordered_map>

namespace ringlet::gossip::detail {

struct reply {
  enum class kind : std::uint8_t {
    ack,
    nack,
    refused_helper,  ///< The target's port has refused the member that says so.
    refused_us,
  };

  kind what;
  net::endpoint from{};
  std::uint8_t extensions = 0;
};

/// Takes each reply to the task that waits for its number. Any thread may use it.
class reply_router {
 public:
  /// A number for pings, and the replies to them while this lives.
  class ticket {
   public:
    explicit ticket(reply_router& router) : router_(router) {
      constexpr std::size_t most_unread = 64;
      const std::scoped_lock guard(router.mutex_);
      number = ++router.last_number_;
      std::tie(router.waiting_[number], replies) = make_channel<reply>(most_unread);
    }
    ticket(const ticket&) = delete;
    ticket& operator=(const ticket&) = delete;
    ~ticket() {
      const std::scoped_lock guard(router_.mutex_);
      router_.waiting_.erase(number);
    }

    std::uint32_t number;
    receiver<reply> replies;

   private:
    reply_router& router_;
  };

  void route(std::uint32_t number, const reply& arrived) {
    const std::scoped_lock guard(mutex_);
    if (const auto found = waiting_.find(number); found != waiting_.end())
      std::ignore = found->second.try_send(arrived);
  }

 private:
  std::mutex mutex_;

  /// So that a late reply to an earlier life of this node matches nothing.
  std::uint32_t last_number_ = static_cast<std::uint32_t>(random_generator()());
  std::unordered_map<std::uint32_t, sender<reply>> waiting_;
};

}  // namespace ringlet::gossip::detail
