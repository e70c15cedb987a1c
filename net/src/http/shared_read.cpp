#include "shared_read.hpp"

#include <ringlet/runtime.hpp>
#include <ringlet/sleep.hpp>

#include <utility>

namespace ringlet::net::http::detail {

shared_read::shared_read(lobbies& all, const std::string& path)
    : lobby_(all[worker_index().value_or(0) % all.size()]) {
  const std::scoped_lock held(lobby_.mutex);
  if (const auto found = lobby_.gathering.find(path); found != lobby_.gathering.end()) {
    party_ = found->second;
    party_->has_guests = true;
    return;
  }
  party_ = std::make_shared<party>();
  party_->path = path;
  lobby_.gathering.emplace(party_->path, party_);
  is_host_ = doors_are_open_ = true;
}

shared_read::~shared_read() {
  if (!is_host_) return;
  close_doors();
  party_->over.set();
}

void shared_read::close_doors() noexcept {
  if (!std::exchange(doors_are_open_, false)) return;
  const std::scoped_lock held(lobby_.mutex);
  lobby_.gathering.erase(party_->path);
}

task<const whole_file*> shared_read::from_another() {
  if (is_host_) {
    co_await yield();  // The rest of the worker's batch comes by.
    close_doors();
    co_return nullptr;
  }
  co_await party_->over.wait();
  co_return party_->read ? &*party_->read : nullptr;
}

void shared_read::offer(const file_version& version, const std::string& content) {
  if (is_host_ && party_->has_guests) party_->read = whole_file{version, content};
}

}  // namespace ringlet::net::http::detail
