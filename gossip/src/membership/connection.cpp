#include "membership/connection.hpp"

#include <utility>

namespace ringlet::gossip::detail {

connection::connection(engine& node, net::tcp_stream stream, side own) noexcept
    : node_(node),
      stream_(std::move(stream)),
      reader_(own == side::listener),
      owes_label_(own == side::caller) {}

connection::connection(connection&& other) noexcept
    : node_(other.node_),
      stream_(std::move(other.stream_)),
      reader_(std::move(other.reader_)),
      owes_label_(other.owes_label_),
      is_amid_message_(other.is_amid_message_),
      accounted_(std::exchange(other.accounted_, 0)) {}

connection::~connection() { account_for(0); }

task<result<connection>> connection::open(engine& node, net::endpoint to) {
  result<net::tcp_stream> stream = co_await net::tcp_stream::connect(to);
  if (!stream) co_return stream.error();
  co_return connection(node, std::move(*stream), side::caller);
}

task<result<>> connection::send(const wire::stream_message& message) {
  const std::string sealed =
      node_.layers()->seal_stream(message, std::exchange(owes_label_, false));
  co_return result<>(co_await stream_.send(sealed));
}

task<result<std::optional<wire::stream_message>>> connection::receive() {
  for (;;) {
    auto next = reader_.next(*node_.layers());
    if (next && !account_for(reader_.size())) next = std::errc::not_enough_memory;
    if (!next) ++node_.invalid_inputs;
    if (!next || *next) {
      is_amid_message_ = false;
      co_return next;
    }

    const result<io::chunk> bytes = co_await stream_.receive();
    if (!bytes) co_return bytes.error();
    if (bytes->empty()) co_return std::nullopt;
    reader_.feed(bytes->text());
    is_amid_message_ = true;
  }
}

bool connection::account_for(std::size_t bytes) noexcept {
  constexpr std::size_t most_in_all = std::size_t{256} << 20;
  constexpr std::size_t always_allowed = std::size_t{256} << 10;
  const std::size_t total = node_.stream_memory += bytes - std::exchange(accounted_, bytes);
  return total <= most_in_all || bytes <= always_allowed;
}

std::error_code connection::failure_in(const result<std::optional<wire::stream_message>>& answer) {
  if (!answer && answer.error() != std::errc::connection_reset) return answer.error();
  if (!answer || !*answer) return gossip_errc::no_answer;
  const auto* complaint = std::get_if<wire::error>(&**answer);
  if (!complaint) return gossip_errc::malformed;
  return complaint->text == veto_text ? gossip_errc::join_refused : gossip_errc::peer_failed;
}

}  // namespace ringlet::gossip::detail
