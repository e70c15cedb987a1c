#include "sim/network/tcp_connection.hpp"

#include "sim/network/tcp_socket.hpp"

#include <algorithm>

namespace ringlet::detail::inet {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t largest_segment = 16384;
constexpr std::uint64_t first_window = 65536;

// Linux's defaults.
constexpr clock::duration first_handshake_timeout = 1s;
constexpr clock::duration shortest_timeout = 200ms;
constexpr clock::duration longest_timeout = 120s;
constexpr clock::duration fin_timeout = 60s;
constexpr int syn_ack_retries = 5;
constexpr int retries = 15;
constexpr int orphan_retries = 8;
constexpr int orphan_probes = 10;

clock::duration backed_off(clock::duration first, int attempts) {
  return std::max(first, std::min(first * (1 << std::min(attempts, 10)), longest_timeout));
}

}  // namespace

tcp_connection::tcp_connection(node& home, address local, address peer,
                               const socket_options& options) noexcept
    : home_(home),
      local_(local),
      peer_(peer),
      peer_node_(home.net.route(home.id, peer.ip)),
      number_(home.net.next_connection_number()),
      options_(options) {}

std::shared_ptr<tcp_connection> tcp_connection::open(node& home, address local, address peer,
                                                     const socket_options& options) {
  auto made = std::make_shared<tcp_connection>(home, local, peer, options);
  home.add(made);
  made->send_greeting();
  made->update_timer();
  return made;
}

void tcp_connection::answer(node& home, const packet_header& syn, const socket_options& options) {
  const auto made = std::make_shared<tcp_connection>(home, syn.destination, syn.source, options);
  made->state_ = state::answering;
  made->peer_number_ = syn.sender;
  home.add(made);
  made->send_greeting();
  made->update_timer();
}

void tcp_connection::announce_change() const noexcept {
  if (owner_) owner_->announce_change();
}

// Sending.

std::uint64_t tcp_connection::window_end() const noexcept {
  const std::uint64_t room = options_[option::receive_buffer];
  // It starts small, so that a buffer size that is set just after connecting still counts.
  return received_ == 0 ? std::min(room, first_window) : received_ - incoming_.size() + room;
}

void tcp_connection::send(packet_kind kind, std::uint64_t offset,
                          std::span<const std::byte> payload) {
  advertised_ = std::max(advertised_, window_end());
  const packet_header header{.kind = kind,
                             .from = home_.id,
                             .to = peer_node_,
                             .source = local_,
                             .destination = peer_,
                             .sender = number_,
                             .receiver = peer_number_,
                             .offset = offset,
                             .acknowledged = received_,
                             .window_end = advertised_};
  home_.net.transmit(packet::make(home_.net, header, payload));
}

void tcp_connection::send_greeting() {
  // The address may have been given to a node since the last try.
  peer_node_ = home_.net.route(home_.id, peer_.ip);
  send(state_ == state::calling ? packet_kind::syn : packet_kind::syn_ack);
}

void tcp_connection::send_what_fits() {
  const std::uint64_t limit = std::min(written_, peer_window_end_);
  while (next_to_send_ < limit) {
    const std::uint64_t count = std::min(limit - next_to_send_, largest_segment);
    send(packet_kind::data, next_to_send_,
         outgoing_.view().subspan(next_to_send_ - acknowledged_, count));
    next_to_send_ += count;
  }
  if (next_to_send_ > ever_sent_) home_.sent.stream_bytes += next_to_send_ - ever_sent_;
  if (writes_no_more_ && next_to_send_ == written_) send(packet_kind::fin, next_to_send_++);
  ever_sent_ = std::max(ever_sent_, next_to_send_);
}

// Receiving.

bool tcp_connection::is_meant_by(const packet_header& segment) const noexcept {
  if (segment.kind == packet_kind::syn) return segment.sender == peer_number_;
  return segment.receiver == number_ &&
         (state_ == state::calling || segment.sender == peer_number_);
}

void tcp_connection::receive(packet::pointer segment) {
  const packet_kind kind = segment->kind;
  if (kind == packet_kind::reset) {
    on_reset();
    return;
  }
  if (is_opening() && !shake_hands(*segment)) return;
  if (kind == packet_kind::syn) return;

  on_acknowledgement(*segment);
  if (kind == packet_kind::data || kind == packet_kind::fin) on_content(std::move(segment));
  if (is_over()) return;
  if (kind != packet_kind::ack) send(packet_kind::ack);
  send_what_fits();
  if (peer_finished_ && acknowledged_ > written_) {
    end(0);
  } else {
    update_timer();
    announce_change();
  }
}

bool tcp_connection::shake_hands(const packet_header& segment) {
  if (state_ == state::calling) {
    if (segment.kind != packet_kind::syn_ack) return false;
    peer_number_ = segment.sender;
    ++home_.sent.connections;
  } else if (segment.kind == packet_kind::syn) {
    send_greeting();
    return false;
  } else {
    tcp_socket* listener = home_.listener_for(segment);
    if (!listener) abort(ECONNRESET);
    if (!listener || !listener->has_room()) return false;
    listener->enqueue(shared_from_this());
  }
  state_ = state::established;
  return true;
}

void tcp_connection::on_reset() {
  if (state_ == state::calling) {
    end(ECONNREFUSED);
  } else if (!peer_finished_) {
    end(ECONNRESET);
  } else {
    // With both streams finished, it may stand for the last acknowledgement, as none lingers.
    end(writes_no_more_ ? 0 : EPIPE);
  }
}

void tcp_connection::on_acknowledgement(const packet_header& segment) {
  peer_window_end_ = std::max(peer_window_end_, segment.window_end);
  const bool advances = segment.acknowledged > acknowledged_;
  if (advances) {
    outgoing_.drop(std::min(segment.acknowledged, written_) - acknowledged_);
    acknowledged_ = segment.acknowledged;
    next_to_send_ = std::max(next_to_send_, acknowledged_);
  }
  if (advances || awaited_ == awaited::sign_of_life) {
    awaited_ = awaited::nothing;  // The wait starts afresh.
  } else if (awaited_ == awaited::window) {
    unanswered_ = 0;
  }
}

void tcp_connection::on_content(packet::pointer segment) {
  const std::uint64_t offset = segment->offset;
  if (orphaned_ && segment->kind == packet_kind::data &&
      offset + segment->payload().size() > received_) {
    abort(ECONNRESET);
    return;
  }
  early_.emplace(offset, std::move(segment));
  for (; !early_.empty() && early_.begin()->first <= received_; early_.erase(early_.begin())) {
    packet& next = *early_.begin()->second;
    const std::uint64_t known = received_ - next.offset;
    if (next.kind == packet_kind::fin) {
      peer_finished_ = true;
      received_ = next.offset + 1;
    } else if (known < next.payload().size()) {
      const std::span<const std::byte> fresh = next.payload().subspan(known);
      std::ranges::copy(fresh, incoming_.extend(fresh.size()).begin());
      received_ += fresh.size();
    }
  }
}

// The timer.

tcp_connection::awaited tcp_connection::what_is_awaited() const noexcept {
  if (is_over()) return awaited::nothing;
  if (is_opening()) return awaited::handshake;
  if (acknowledged_ < ever_sent_) return awaited::ack;
  if (acknowledged_ < stream_end()) return awaited::window;
  if (orphaned_) return awaited::fin;
  return options_[option::keep_alive] ? awaited::sign_of_life : awaited::nothing;
}

clock::duration tcp_connection::patience() const noexcept {
  if (awaited_ == awaited::handshake) return backed_off(first_handshake_timeout, attempts_);
  if (awaited_ == awaited::fin) return fin_timeout;
  if (awaited_ == awaited::sign_of_life)
    return std::chrono::seconds(options_[attempts_ ? option::keep_interval : option::keep_idle]);
  // The links tell what Linux would measure.
  const sim::link& out = home_.net.links().between(home_.id, peer_node_);
  const sim::link& back = home_.net.links().between(peer_node_, home_.id);
  return backed_off(shortest_timeout + out.latency.length() + out.jitter.length() +
                        back.latency.length() + back.jitter.length(),
                    attempts_);
}

bool tcp_connection::has_waited_enough() const noexcept {
  if (awaited_ == awaited::fin) return true;
  if (state_ == state::answering) return attempts_ >= syn_ack_retries;
  if (const std::chrono::milliseconds limit(options_[option::user_timeout]); limit > 0ms)
    return attempts_ > 0 && home_.net.time().now() - waiting_since_ >= limit;
  if (awaited_ == awaited::handshake) return attempts_ >= options_[option::syn_count];
  if (awaited_ == awaited::sign_of_life) return attempts_ >= options_[option::keep_count];
  if (orphaned_) return unanswered_ >= orphan_retries || attempts_ >= orphan_probes;
  return unanswered_ >= retries;
}

void tcp_connection::update_timer() {
  const awaited now_awaited = what_is_awaited();
  if (now_awaited == awaited::nothing) unschedule();
  if (std::exchange(awaited_, now_awaited) == now_awaited || now_awaited == awaited::nothing)
    return;
  attempts_ = unanswered_ = 0;
  waiting_since_ = home_.net.time().now();
  start_timer();
}

void tcp_connection::start_timer() {
  timeline& time = home_.net.time();
  clock::time_point next = time.now() + patience();
  const clock::time_point limit =
      waiting_since_ + std::chrono::milliseconds(options_[option::user_timeout]);
  if (attempts_ > 0 && limit > time.now()) next = std::min(next, limit);
  time.schedule(*this, next);
}

void tcp_connection::happen() noexcept {
  const std::shared_ptr<tcp_connection> alive = weak_from_this().lock();
  if (has_waited_enough()) {
    if (awaited_ == awaited::sign_of_life || (orphaned_ && awaited_ == awaited::window))
      send(packet_kind::reset);
    end(ETIMEDOUT);
    return;
  }
  ++attempts_;
  ++unanswered_;
  if (awaited_ == awaited::handshake) {
    send_greeting();
  } else if (awaited_ == awaited::ack) {
    next_to_send_ = acknowledged_;
    send_what_fits();
  } else {
    send(packet_kind::probe);
  }
  start_timer();
}

// The socket's calls.

void tcp_connection::configure(const socket_options& options) {
  const bool keeps_pace = options_[option::keep_idle] == options[option::keep_idle];
  options_ = options;
  if (awaited_ == awaited::sign_of_life && !keeps_pace) awaited_ = awaited::nothing;
  update_timer();
  announce_change();
}

bool tcp_connection::is_readable() const noexcept {
  return !incoming_.empty() || peer_finished_ || reads_no_more_ || is_over();
}

bool tcp_connection::is_writable() const noexcept {
  if (is_opening()) return false;
  if (is_over() || writes_no_more_) return true;
  // As on Linux, a writer is woken once a third of the buffer is free, and half of what may be
  // unsent.
  const std::uint64_t most_unsent = options_[option::most_unsent];
  return std::cmp_less_equal(outgoing_.size(), options_[option::send_buffer] / 3 * 2) &&
         (most_unsent == 0 || 2 * (written_ - ever_sent_) < most_unsent);
}

std::uint64_t tcp_connection::room_to_write() const noexcept {
  std::uint64_t limit = acknowledged_ + options_[option::send_buffer];
  if (const int most_unsent = options_[option::most_unsent]; most_unsent > 0)
    limit = std::min(limit, peer_window_end_ + most_unsent);
  return limit > written_ ? limit - written_ : 0;
}

std::size_t tcp_connection::portion_of(std::size_t count, node_id from, node_id to) const noexcept {
  random_generator& random = home_.net.time().random;
  if (count < 2 || !random.chance(home_.net.links().between(from, to).short_transfers))
    return count;
  return 1 + random.below(count - 1);
}

int tcp_connection::read(pieces into) {
  if (!is_readable()) return -EAGAIN;
  if (incoming_.empty()) return peer_finished_ ? 0 : -take_error();
  const std::size_t count =
      portion_of(std::min(into.size(), incoming_.size()), peer_node_, home_.id);
  into.fill_from(incoming_.view().first(count));
  incoming_.drop(count);
  if (!is_over() && !peer_finished_ &&
      window_end() >= advertised_ + (options_[option::receive_buffer] / 2))
    send(packet_kind::ack);
  return static_cast<int>(count);
}

int tcp_connection::write(pieces data) {
  if (error_) return -take_error();
  if (is_over() || writes_no_more_) return -EPIPE;
  const std::size_t room = room_to_write();
  if (is_opening() || room == 0) return -EAGAIN;
  const std::size_t count = portion_of(std::min(data.size(), room), home_.id, peer_node_);
  data.copy_to(outgoing_.extend(count));
  written_ += count;
  send_what_fits();
  update_timer();
  return static_cast<int>(count);
}

void tcp_connection::stop_reading() noexcept {
  reads_no_more_ = true;
  announce_change();
}

void tcp_connection::stop_writing() {
  writes_no_more_ = true;
  send_what_fits();
  update_timer();
  announce_change();
}

void tcp_connection::close() {
  owner_ = nullptr;
  orphaned_ = true;
  if (is_opening() || !incoming_.empty() || options_.resets_on_close()) {
    abort(ECONNRESET);
  } else if (!is_over()) {
    stop_writing();
  }
}

void tcp_connection::abort(int error) {
  if (is_over()) return;
  if (state_ != state::calling) send(packet_kind::reset);
  end(error);
}

void tcp_connection::end(int error) {
  state_ = state::over;
  error_ = error;
  outgoing_ = {};
  early_.clear();
  update_timer();
  announce_change();
  home_.remove(*this);
}

}  // namespace ringlet::detail::inet
