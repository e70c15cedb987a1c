#pragma once

#include "driver/driver.hpp"
#include "sim/network/socket.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace ringlet::detail::inet {

/// The sockets of one process by number, and the requests that wait on them. Requests are carried
/// out only in `collect`, so a process that is paused reads and writes nothing.
class descriptor_table : immovable {
 public:
  /// `on_news` is called when there is a reason to `collect`.
  descriptor_table(footprint& in_use, std::function<void()> on_news) noexcept;
  ~descriptor_table();

  /// Null unless it is open.
  socket* find(int descriptor) const noexcept;

  int add(std::unique_ptr<socket> opened);
  int accept(socket& listener);
  void close(int descriptor) noexcept;

  /// Requests that wait on them fail with `EBADF`.
  void close_all() noexcept;

  // As for `driver`.
  void start(const request& what, io_target& target);
  void cancel(request_kind what, int descriptor, io_target& target);
  void cancel_all();
  std::size_t collect();
  void wake() const { on_news_(); }
  bool has_news() const noexcept { return !ready_.empty() || !finished_.empty(); }
  bool is_idle() const noexcept { return in_flight_ == 0; }

 private:
  struct lane {
    io_target* target = nullptr;  ///< Null without a request.
    request what{};
  };

  struct slot;

  struct delivery {
    io_target* target;
    completion news;
  };

  slot* slot_of(int descriptor) const noexcept;
  completion carry_out(const request& what, socket& on);
  void advance(lane& way, socket& on);
  void fail(lane& way, int error);

  footprint& in_use_;
  std::function<void()> on_news_;
  std::vector<std::unique_ptr<slot>> slots_;
  std::vector<int> unused_;
  intrusive_list<slot> ready_;
  std::vector<delivery> finished_, collected_;
  std::size_t in_flight_ = 0;
};

/// Its table must outlive every call of it.
std::unique_ptr<driver> make_driver_for(descriptor_table& table);

}  // namespace ringlet::detail::inet
