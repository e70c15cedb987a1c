#include <ringlet/blocking.hpp>
#include <ringlet/process.hpp>
#include <ringlet/shield.hpp>
#include <ringlet/spawn.hpp>

#include "driver/system_call.hpp"
#include "io/launch.hpp"
#include "io/real_call.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <mutex>

namespace ringlet {
namespace {

using detail::from_negated;
using detail::or_errno;

void reap(pid_t id) {
  while (or_errno(waitpid(id, nullptr, 0)) == -EINTR) {
  }
}

}  // namespace

/// The id stays this child's until it is reaped, which happens under the mutex.
class process::child : detail::immovable {
 public:
  explicit child(pid_t started) noexcept : id(started) {}

  ~child() {
    if (reap_if_ended()) return;
    kill(id, SIGKILL);
    // Freeing a large process takes a while.
    if (detail::this_thread.self) {
      ringlet::spawn(shield(blocking("reap", [id = id] { reap(id); }))).detach();
    } else {
      reap(id);
    }
  }

  std::optional<result<exit_status>> reap_if_ended() noexcept {
    const std::scoped_lock guard(mutex_);
    if (end_) return end_;
    int status = 0;
    const int outcome = or_errno(waitpid(id, &status, WNOHANG));
    if (outcome < 0) {
      end_ = from_negated(outcome);
    } else if (outcome > 0) {
      end_ = WIFEXITED(status) ? exit_status{WEXITSTATUS(status), {}}
                               : exit_status{{}, WTERMSIG(status)};
    }
    return end_;
  }

  result<> send_signal(int number) noexcept {
    const std::scoped_lock guard(mutex_);
    if (const int error = end_ ? 0 : or_errno(kill(id, number))) return from_negated(error);
    return {};
  }

  io::descriptor& pipe(int stream) noexcept {
    std::optional<io::descriptor>& found = pipes.at(stream);
    if (!found) detail::misuse("that stream of the process is no pipe: ask for stdio::pipe");
    return *found;
  }

  const pid_t id;
  std::optional<io::descriptor> ended;  ///< Readable once it has.
  std::array<std::optional<io::descriptor>, 3> pipes;

 private:
  std::mutex mutex_;
  std::optional<result<exit_status>> end_;
};

task<result<process>> process::spawn(std::vector<std::string> command, process_options options) {
  result<detail::launched> launched =
      co_await detail::real_call("spawn", [&] { return detail::launch(command, options); });
  if (!launched) co_return launched.error();
  auto started = std::make_unique<child>(launched->id);
  const int watcher = or_errno(syscall(SYS_pidfd_open, started->id, 0));
  if (watcher < 0) co_return from_negated(watcher);
  started->ended = io::descriptor::adopt(watcher);
  for (std::size_t i = 0; i < started->pipes.size(); ++i)
    if (const int end = launched->pipes.at(i).release(); end >= 0)
      started->pipes.at(i) = io::descriptor::adopt(end);
  co_return process(std::move(started));
}

process::process(std::unique_ptr<child> started) noexcept : child_(std::move(started)) {}
process::process(process&& other) noexcept = default;
process& process::operator=(process&& other) noexcept = default;
process::~process() = default;

process::child& process::state() const noexcept {
  if (!child_)
    detail::misuse("a process was used after it was moved: use the object that it was moved to");
  return *child_;
}

io::descriptor& process::input() const noexcept { return state().pipe(STDIN_FILENO); }
io::descriptor& process::output() const noexcept { return state().pipe(STDOUT_FILENO); }
io::descriptor& process::errors() const noexcept { return state().pipe(STDERR_FILENO); }
result<> process::send_signal(int number) const noexcept { return state().send_signal(number); }
int process::id() const noexcept { return state().id; }

task<result<exit_status>> process::wait() const {
  for (;;) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `spawn` has set it.
    const result<> ready = co_await state().ended->readable();
    if (!ready) co_return ready.error();
    if (auto end = state().reap_if_ended()) co_return *end;
  }
}

}  // namespace ringlet
