#pragma once

#include <mutex>

namespace ringlet::gossip::detail {

/// Holds `mutex_` of a friend, and calls its `settle` just before it lets go. So the classes that
/// decide only leave work behind, and no caller can forget to wake the tasks that do it.
template <class Owner>
class [[nodiscard]] settling_lock {
 public:
  explicit settling_lock(Owner& of) : owner_(of), held_(of.mutex_) {}
  settling_lock(const settling_lock&) = delete;
  settling_lock& operator=(const settling_lock&) = delete;
  ~settling_lock() { owner_.settle(); }

 protected:
  Owner& owner() const noexcept { return owner_; }

 private:
  Owner& owner_;
  std::scoped_lock<std::mutex> held_;
};

}  // namespace ringlet::gossip::detail
