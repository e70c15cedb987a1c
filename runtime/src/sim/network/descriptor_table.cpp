#include "sim/network/descriptor_table.hpp"

#include <ringlet/detail/thread_state.hpp>

#include <poll.h>

namespace ringlet::detail::inet {
namespace {

/// Beyond Linux's numbers, so that neither kind of descriptor is ever taken for the other.
constexpr int first_descriptor = 1 << 30;

class table_driver final : public driver {
 public:
  explicit table_driver(descriptor_table& table) noexcept : table_(table) {}

  void start(const request& what, io_target& target) noexcept override {
    table_.start(what, target);
  }
  void cancel(request_kind what, int descriptor, io_target& target) noexcept override {
    table_.cancel(what, descriptor, target);
  }
  void cancel_all() noexcept override { table_.cancel_all(); }
  void submit() noexcept override {}
  void wait(clock::duration /*limit*/) noexcept override {}
  void wake() noexcept override { table_.wake(); }
  std::size_t collect() noexcept override { return table_.collect(); }

  bool has_unsubmitted() const noexcept override { return false; }
  bool has_news() const noexcept override { return table_.has_news(); }
  bool has_deferred_news() const noexcept override { return false; }
  bool is_idle() const noexcept override { return table_.is_idle(); }
  bool handles_files() const noexcept override { return false; }

 private:
  descriptor_table& table_;
};

completion receive_from(socket& source, std::uint32_t capacity) {
  buffer_ptr data = make_private_buffer(capacity);
  const int count = source.read(data->room());
  if (count <= 0) return {.result = count, .data = {}};
  data->end = count;
  return {.result = count, .data = std::move(data)};
}

}  // namespace

struct descriptor_table::slot final : socket_watcher, list_node<slot> {
  explicit slot(descriptor_table& its_table) noexcept : table(its_table) {}

  lane& lane_for(request_kind kind) noexcept { return is_output(kind) ? out : in; }
  bool can_read() const noexcept { return in.target && open->is_readable(); }
  bool can_write() const noexcept { return out.target && open->is_writable(); }

  void on_change() noexcept override {
    if (is_linked() || !(can_read() || can_write())) return;
    table.ready_.push_back(*this);
    table.wake();
  }

  descriptor_table& table;
  std::unique_ptr<socket> open;
  lane in, out;
};

descriptor_table::descriptor_table(footprint& in_use, std::function<void()> on_news) noexcept
    : in_use_(in_use), on_news_(std::move(on_news)) {
  in_use[footprint::part::table] = memory_hint::of(*this);
}

descriptor_table::~descriptor_table() {
  on_news_ = [] {};
  close_all();
}

descriptor_table::slot* descriptor_table::slot_of(int descriptor) const noexcept {
  if (descriptor < first_descriptor) return nullptr;
  const std::size_t index = descriptor - first_descriptor;
  return index < slots_.size() && slots_[index]->open ? slots_[index].get() : nullptr;
}

socket* descriptor_table::find(int descriptor) const noexcept {
  const slot* found = slot_of(descriptor);
  return found ? found->open.get() : nullptr;
}

int descriptor_table::add(std::unique_ptr<socket> opened) {
  if (unused_.empty()) {
    unused_.push_back(first_descriptor + static_cast<int>(slots_.size()));
    slots_.push_back(std::make_unique<slot>(*this));
  }
  const int descriptor = unused_.back();
  unused_.pop_back();
  slot& place = *slots_[descriptor - first_descriptor];
  place.open = std::move(opened);
  place.open->watcher = &place;
  return descriptor;
}

int descriptor_table::accept(socket& listener) {
  std::unique_ptr<socket> accepted;
  const int outcome = listener.accept(accepted);
  return outcome < 0 ? outcome : add(std::move(accepted));
}

void descriptor_table::close(int descriptor) noexcept {
  slot* place = slot_of(descriptor);
  if (!place) return;
  fail(place->in, EBADF);
  fail(place->out, EBADF);
  if (place->is_linked()) ready_.remove(*place);
  place->open.reset();
  unused_.push_back(descriptor);
}

void descriptor_table::close_all() noexcept {
  for (std::size_t i = 0; i < slots_.size(); ++i) close(first_descriptor + static_cast<int>(i));
}

void descriptor_table::fail(lane& way, int error) {
  if (!way.target) return;
  finished_.push_back({std::exchange(way.target, nullptr), {.result = -error, .data = {}}});
  wake();
}

void descriptor_table::start(const request& what, io_target& target) {
  ++in_flight_;
  lane wanted{&target, what};
  if (slot* place = slot_of(what.descriptor)) {
    // The target of a poll is an operation, in the middle of its task's frame.
    in_use_[footprint::part::waiter] = memory_hint::around(&target, 768, 640);
    in_use_[footprint::part::strand] =
        memory_hint::at(this_thread.running.load(std::memory_order_relaxed), sizeof(void*));
    in_use_[footprint::part::slot] = memory_hint::of(*place);
    in_use_[footprint::part::slot_list] =
        memory_hint::of(slots_[what.descriptor - first_descriptor]);
    place->lane_for(what.kind) = wanted;
    place->on_change();
  } else {
    fail(wanted, EBADF);
  }
}

void descriptor_table::cancel(request_kind what, int descriptor, io_target& target) {
  slot* place = slot_of(descriptor);
  if (place && place->lane_for(what).target == &target) fail(place->lane_for(what), ECANCELED);
}

void descriptor_table::cancel_all() {
  for (const auto& each : slots_) {
    fail(each->in, ECANCELED);
    fail(each->out, ECANCELED);
  }
}

completion descriptor_table::carry_out(const request& what, socket& on) {
  const auto plain = [](int result) { return completion{.result = result, .data = {}}; };
  switch (what.kind) {
    case request_kind::receive_small:
      return receive_from(on, small_buffer_size);
    case request_kind::receive_large:
      return receive_from(on, large_buffer_size);
    case request_kind::send:
      return plain(on.write({what.data, what.size}));
    case request_kind::send_message:
      return plain(on.send(*static_cast<const msghdr*>(what.data)));
    case request_kind::accept:
      return plain(accept(on));
    case request_kind::readable:
      return plain(POLLIN);
    case request_kind::writable:
      return plain(POLLOUT);
    default:
      return plain(-EOPNOTSUPP);
  }
}

void descriptor_table::advance(lane& way, socket& on) {
  completion news = carry_out(way.what, on);
  news.more_to_read = on.is_readable();
  finished_.push_back({std::exchange(way.target, nullptr), std::move(news)});
}

std::size_t descriptor_table::collect() {
  while (slot* place = ready_.pop_front()) {
    if (place->can_write()) advance(place->out, *place->open);
    if (place->can_read()) advance(place->in, *place->open);
  }
  // The targets may start, cancel and close.
  collected_.swap(finished_);
  in_use_[footprint::part::deliveries] = memory_hint::at(finished_.data(), sizeof(delivery));
  in_use_[footprint::part::spare_deliveries] = memory_hint::at(collected_.data(), sizeof(delivery));
  const std::size_t count = collected_.size();
  in_flight_ -= count;
  for (auto& [target, news] : collected_) target->complete(news);
  collected_.clear();
  return count;
}

std::unique_ptr<driver> make_driver_for(descriptor_table& table) {
  return std::make_unique<table_driver>(table);
}

}  // namespace ringlet::detail::inet
