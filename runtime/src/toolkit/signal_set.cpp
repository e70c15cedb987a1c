// A handler that writes to a socket works whichever thread a signal arrives at. A signalfd would
// need the signal blocked in every thread, and child processes would inherit that.
#include <ringlet/io/socket.hpp>
#include <ringlet/signal_set.hpp>

#include "driver/host.hpp"
#include "driver/signal_source.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

namespace ringlet {
namespace {

constexpr int highest_signal = detail::signal_source::highest;

std::uint64_t bit_of(int number) { return std::uint64_t{1} << (number - 1); }

/// What the handler knows of one set.
struct mailbox {
  std::atomic<std::uint64_t> wanted{0};
  std::atomic<std::uint64_t> pending{0};  ///< Written to the socket and not taken yet.
  std::atomic<int> socket{-1};
};

struct disposition {
  unsigned sets = 0;
  struct sigaction earlier{};
};

std::array<mailbox, 64> mailboxes;
std::atomic<unsigned> handlers_running{0};

/// Guards `dispositions`, and which mailboxes are in use.
std::mutex registration;
std::array<disposition, highest_signal + 1> dispositions;

void on_signal(int number) {
  const int interrupted_errno = errno;
  ++handlers_running;
  const std::uint64_t bit = bit_of(number);
  for (mailbox& each : mailboxes) {
    if (!(each.wanted & bit) || (each.pending.fetch_or(bit) & bit)) continue;
    const auto byte = static_cast<std::uint8_t>(number);
    send(each.socket, &byte, 1, MSG_NOSIGNAL);
  }
  --handlers_running;
  errno = interrupted_errno;
}

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::system_category(), what);
}

class subscription final : public detail::signal_source {
 public:
  subscription() : subscription(open_pair()) {}

  ~subscription() override {
    if (!mailbox_) return;
    const std::scoped_lock guard(registration);
    const std::uint64_t wanted = mailbox_->wanted.exchange(0);
    for (int number = 1; number <= highest_signal; ++number)
      if ((wanted & bit_of(number)) && --dispositions[number].sets == 0)
        sigaction(number, &dispositions[number].earlier, nullptr);
    // One of them may be about to write to the socket, whose number must not be reused yet.
    while (handlers_running != 0) std::this_thread::yield();
    mailbox_->pending = 0;
    mailbox_->socket = -1;
  }

  void add(int number) override {
    const std::scoped_lock guard(registration);
    if (!mailbox_) claim_mailbox();
    if (mailbox_->wanted.fetch_or(bit_of(number)) & bit_of(number)) return;

    struct sigaction catching{};
    catching.sa_handler = on_signal;
    catching.sa_flags = SA_RESTART;
    disposition& current = dispositions[number];
    if (current.sets == 0 && sigaction(number, &catching, &current.earlier) != 0) {
      mailbox_->wanted &= ~bit_of(number);
      fail(errno, fmt::format("signal {} cannot be caught", number));
    }
    ++current.sets;
  }

  task<int> next() override {
    std::uint8_t number = 0;
    (co_await reader_.read_exact({&number, 1})).value();
    mailbox_->pending &= ~bit_of(number);
    co_return number;
  }

 private:
  explicit subscription(std::array<int, 2> pair)
      : reader_(io::socket::adopt(pair[0])),
        writer_(io::socket::adopt(pair[1])),
        writer_number_(pair[1]) {}

  static std::array<int, 2> open_pair() {
    std::array<int, 2> pair{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair.data()) != 0)
      fail(errno, "cannot make a socket for signals");
    return pair;
  }

  void claim_mailbox() {
    auto* unused =
        std::ranges::find(mailboxes, -1, [](mailbox& each) { return each.socket.load(); });
    if (unused == mailboxes.end())
      fail(EMFILE, fmt::format("a process can have {} signal sets at most", mailboxes.size()));
    mailbox_ = unused;
    mailbox_->socket = writer_number_;
  }

  io::socket reader_;
  io::socket writer_;
  int writer_number_;
  mailbox* mailbox_ = nullptr;
};

}  // namespace

signal_set::signal_set(std::initializer_list<int> numbers)
    : source_(detail::host::current().own_signals()) {
  if (!source_) source_ = std::make_unique<subscription>();
  for (const int number : numbers) {
    if (number < 1 || number > highest_signal)
      fail(EINVAL, fmt::format("there is no signal {}", number));
    if (number == SIGKILL || number == SIGSTOP)
      fail(EINVAL, fmt::format("signal {} cannot be caught", number));
    source_->add(number);
  }
}

signal_set::signal_set(signal_set&& other) noexcept = default;
signal_set& signal_set::operator=(signal_set&& other) noexcept = default;
signal_set::~signal_set() = default;

task<int> signal_set::next() { return source_->next(); }

}  // namespace ringlet
