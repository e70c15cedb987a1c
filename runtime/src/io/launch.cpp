#include "io/launch.hpp"

#include "driver/system_call.hpp"
#include "io/real_call.hpp"

#include <fcntl.h>
#include <spawn.h>

#include <algorithm>

namespace ringlet::detail {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// What happens in the child before the program starts. The functions return an `errno`, or zero.
class preparation : immovable {
 public:
  preparation() noexcept {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
    // A server may block or ignore signals that its children rely on.
    sigset_t signals{};
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }

  ~preparation() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  int redirect(int stream, stdio to, unique_descriptor& our_side) {
    if (to == stdio::inherit) return 0;
    if (to == stdio::null)
      return posix_spawn_file_actions_addopen(&actions_, stream, "/dev/null", O_RDWR, 0);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    if (stream == STDIN_FILENO) std::swap(ends[0], ends[1]);
    our_side = unique_descriptor(ends[0]);
    fcntl(our_side.get(), F_SETFL, O_NONBLOCK);

    // Above the standard streams, even if this process has closed some of its own.
    const unique_descriptor original(ends[1]);
    unique_descriptor& their_side = their_sides_.at(stream);
    their_side = unique_descriptor(fcntl(original.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (their_side.get() < 0) return errno;
    return posix_spawn_file_actions_adddup2(&actions_, their_side.get(), stream);
  }

  int enter(const std::string& directory) noexcept {
    return posix_spawn_file_actions_addchdir_np(&actions_, directory.c_str());
  }

  int start(pid_t& id, char* const* arguments, char* const* environment) const noexcept {
    return posix_spawnp(&id, arguments[0], &actions_, &attributes_, arguments, environment);
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::array<unique_descriptor, 3> their_sides_;
};

}  // namespace

result<launched> launch(std::vector<std::string>& command, process_options& options) {
  if (command.empty() || std::ranges::any_of(command, has_zero) ||
      (options.environment && std::ranges::any_of(*options.environment, has_zero)) ||
      (options.directory && has_zero(*options.directory)))
    return std::errc::invalid_argument;

  launched child;
  preparation steps;
  int error = steps.redirect(STDIN_FILENO, options.input, child.pipes[0]);
  if (!error) error = steps.redirect(STDOUT_FILENO, options.output, child.pipes[1]);
  if (!error) error = steps.redirect(STDERR_FILENO, options.errors, child.pipes[2]);
  if (!error && options.directory) error = steps.enter(*options.directory);
  if (!error)
    error = steps.start(child.id, c_strings(command).data(),
                        options.environment ? c_strings(*options.environment).data() : environ);
  if (error) return from_negated(-error);
  return child;
}

}  // namespace ringlet::detail
