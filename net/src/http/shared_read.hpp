#pragma once

#include <ringlet/event.hpp>
#include <ringlet/task.hpp>

#include "conditions.hpp"

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace ringlet::net::http::detail {

struct whole_file {
  file_version version;
  std::string content;
};

/// Lets the requests for one file that a worker has at hand share one read of it. The read begins
/// after the last of them has arrived, so unlike a cache it can give none of them an old version.
class shared_read {
  struct party {
    std::string path;
    event over;
    bool has_guests = false;  ///< Under the lobby's lock.
    std::optional<whole_file> read;
  };

  struct alignas(64) lobby {
    std::mutex mutex;
    std::unordered_map<std::string_view, std::shared_ptr<party>> gathering;
  };

 public:
  /// For one folder. Each worker uses its own, unless there are more workers.
  using lobbies = std::array<lobby, 64>;

  shared_read(lobbies& all, const std::string& path);
  shared_read(const shared_read&) = delete;
  shared_read& operator=(const shared_read&) = delete;
  ~shared_read();

  /// Yields what another request has read, or null if this one must read the file itself.
  /// Cancelling it leaves the others to do so.
  task<const whole_file*> from_another();

  void offer(const file_version& version, const std::string& content);

 private:
  void close_doors() noexcept;

  lobby& lobby_;
  std::shared_ptr<party> party_;
  bool is_host_ = false;
  bool doors_are_open_ = false;
};

}  // namespace ringlet::net::http::detail
