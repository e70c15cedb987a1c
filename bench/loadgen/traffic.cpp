#include "traffic.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <stdexcept>
#include <string>

#include "common/posix.hpp"
#include "pattern.hpp"

namespace loadgen {
namespace {

std::size_t common_prefix(std::string_view first, std::string_view second) {
  if (first == second) return first.size();
  return static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
}

class echo_traffic final : public traffic {
 public:
  explicit echo_traffic(std::size_t size) : size_(size) {}

  std::size_t request_size() const override { return size_; }
  std::size_t reply_size() const override { return size_; }

  std::string_view requests_at(std::uint64_t stream, std::uint64_t position) const override {
    return {pattern_.at(stream, position), pattern::period};
  }

  std::size_t count_right(std::uint64_t stream, std::uint64_t position,
                          std::string_view received) const override {
    return common_prefix(received, requests_at(stream, position).substr(0, received.size()));
  }

 private:
  pattern pattern_;
  std::size_t size_;
};

/// A blocking connection, for the first request.
class probe {
 public:
  explicit probe(const options& chosen)
      : fd_(bench::checked(socket(AF_INET, SOCK_STREAM, 0), "socket")) {
    bench::set_option(fd_, SOL_SOCKET, SO_RCVTIMEO,
                      timeval{.tv_sec = static_cast<time_t>(chosen.timeout) + 1, .tv_usec = 0});
    const sockaddr_in address = bench::loopback_address(chosen.port);
    bench::checked(connect(fd_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
                   "connect");
  }
  probe(const probe&) = delete;
  probe& operator=(const probe&) = delete;
  ~probe() { close(fd_); }

  void send(std::string_view request) const {
    bench::checked(static_cast<int>(::send(fd_, request.data(), request.size(), MSG_NOSIGNAL)),
                   "send");
  }

  void append_to(std::string& reply) const {
    std::array<char, 65536> block{};
    const int count =
        bench::checked(static_cast<int>(recv(fd_, block.data(), block.size(), 0)), "receive");
    if (count == 0) throw std::runtime_error("the server closed before its first reply was whole");
    reply.append(block.data(), static_cast<std::size_t>(count));
  }

 private:
  int fd_;
};

class http_traffic final : public traffic {
 public:
  explicit http_traffic(const options& chosen) {
    const std::string request =
        fmt::format("GET {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n\r\n", chosen.http, chosen.port);
    request_size_ = request.size();
    for (std::uint32_t copy = 0; copy < chosen.depth; ++copy) requests_ += request;

    const probe first(chosen);
    first.send(request);
    while (reply_.find("\r\n\r\n") == std::string::npos) first.append_to(reply_);
    for (const std::size_t size = read_head(); reply_.size() < size;) first.append_to(reply_);
  }

  std::size_t request_size() const override { return request_size_; }
  std::size_t reply_size() const override { return reply_.size(); }

  std::string_view requests_at(std::uint64_t /*stream*/, std::uint64_t position) const override {
    return std::string_view(requests_).substr(position % request_size_);
  }

  std::size_t count_right(std::uint64_t /*stream*/, std::uint64_t position,
                          std::string_view received) const override {
    std::size_t right = 0;
    while (right < received.size()) {
      const std::size_t offset = (position + right) % reply_.size();
      if (offset >= date_begin_ && offset < date_end_) {
        right += date_end_ - offset;
        continue;
      }
      const std::size_t end = offset < date_begin_ ? date_begin_ : reply_.size();
      const std::string_view part = received.substr(right, end - offset);
      const std::size_t same =
          common_prefix(part, std::string_view(reply_).substr(offset, part.size()));
      right += same;
      if (same < part.size()) break;
    }
    return std::min(right, received.size());
  }

 private:
  /// Finds the date, and returns the size of the whole reply.
  std::size_t read_head() {
    if (!reply_.starts_with("HTTP/1.1 200"))
      throw std::runtime_error("the server answered " + reply_.substr(0, reply_.find('\r')));
    std::string head = reply_.substr(0, reply_.find("\r\n\r\n") + 4);
    for (char& letter : head)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));

    if (const std::size_t date = head.find("\ndate:"); date != std::string::npos) {
      date_begin_ = date;
      date_end_ = head.find('\r', date);
    }
    constexpr std::string_view length_name = "\ncontent-length:";
    const std::size_t length = head.find(length_name);
    if (length == std::string::npos) throw std::runtime_error("the reply has no Content-Length");
    return head.size() + std::stoul(head.substr(length + length_name.size()));
  }

  std::string requests_;
  std::size_t request_size_ = 0;
  std::string reply_;
  std::size_t date_begin_ = 0;
  std::size_t date_end_ = 0;
};

/// One long cycle of requests for random keys, which each connection enters at its own place.
class redis_traffic final : public traffic {
 public:
  explicit redis_traffic(const options& chosen) {
    fill_store(chosen);
    const bool reads = chosen.redis == "GET";
    std::minstd_rand random(1);
    for (std::size_t count = 0; count < cycle; ++count) {
      const std::size_t key = random() % keys;
      requests_ += reads ? fmt::format("*2\r\n$3\r\nGET\r\n{}", name_of(key)) : set(key);
      replies_ += reads ? value_of(key) : std::string(ok);
    }
  }

  std::size_t request_size() const override { return requests_.size() / cycle; }
  std::size_t reply_size() const override { return replies_.size() / cycle; }

  std::string_view requests_at(std::uint64_t stream, std::uint64_t position) const override {
    return rest_of(requests_, stream, position);
  }

  std::size_t count_right(std::uint64_t stream, std::uint64_t position,
                          std::string_view received) const override {
    const std::string_view due = rest_of(replies_, stream, position).substr(0, received.size());
    const std::size_t right = common_prefix(received.substr(0, due.size()), due);
    if (right < due.size() || right == received.size()) return right;
    return right + count_right(stream, position + right, received.substr(right));
  }

 private:
  static constexpr std::size_t keys = 100'000;
  static constexpr std::size_t cycle = std::size_t{1} << 18;
  static constexpr std::string_view ok = "+OK\r\n";

  static std::string name_of(std::size_t key) { return fmt::format("$16\r\nkey:{:012}\r\n", key); }
  static std::string value_of(std::size_t key) { return fmt::format("$32\r\n{:032}\r\n", key); }

  static std::string set(std::size_t key) {
    return fmt::format("*3\r\n$3\r\nSET\r\n{}{}", name_of(key), value_of(key));
  }

  static std::string_view rest_of(std::string_view all, std::uint64_t stream,
                                  std::uint64_t position) {
    return all.substr(((stream * (all.size() / 64)) + position) % all.size());
  }

  static void fill_store(const options& chosen) {
    constexpr std::size_t batch = 1000;
    const probe filler(chosen);
    for (std::size_t first = 0; first < keys; first += batch) {
      std::string requests;
      for (std::size_t key = first; key < first + batch; ++key) requests += set(key);
      filler.send(requests);
      std::string replies;
      while (replies.size() < batch * ok.size()) filler.append_to(replies);
      if (replies.find('-') != std::string::npos) throw std::runtime_error("a SET was refused");
    }
  }

  std::string requests_;
  std::string replies_;
};

}  // namespace

std::unique_ptr<const traffic> make_traffic(const options& chosen) {
  if (!chosen.redis.empty()) return std::make_unique<redis_traffic>(chosen);
  if (chosen.http.empty()) return std::make_unique<echo_traffic>(chosen.size);
  return std::make_unique<http_traffic>(chosen);
}

}  // namespace loadgen
