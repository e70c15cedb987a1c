#include <ringlet/blocking.hpp>
#include <ringlet/detail/checkpoint.hpp>
#include <ringlet/error.hpp>
#include <ringlet/file.hpp>
#include <ringlet/io/piecewise.hpp>

#include "driver/system_call.hpp"
#include "io/open_file.hpp"
#include "io/real_call.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdio>

namespace ringlet {
namespace {

using detail::checkpoint;
using detail::from_negated;
using detail::has_zero;
using detail::or_errno;
using detail::request_kind;
using detail::shared_file;

result<> to_result(int outcome) {
  return outcome < 0 ? result<>(from_negated(outcome)) : result<>();
}

open_how how_to_open(const open_options& options, bool beneath) {
  // Without `O_NONBLOCK`, opening a FIFO would wait for its other end.
  int flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  if (options.write) flags |= options.read ? O_RDWR : O_WRONLY;
  if (options.create) flags |= O_CREAT;
  if (options.exclusive) flags |= O_CREAT | O_EXCL;
  if (options.truncate) flags |= O_TRUNC;
  if (options.direct) flags |= O_DIRECT;
  return {.flags = static_cast<unsigned>(flags),
          .mode = flags & O_CREAT ? options.permissions : 0,
          .resolve = beneath ? RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS : 0U};
}

int open_as(int directory, const std::string& path, const open_how& how) {
  if (how.resolve == 0)
    return or_errno(openat(directory, path.c_str(), static_cast<int>(how.flags),
                           static_cast<mode_t>(how.mode)));
  return or_errno(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how));
}

result<file_status> status_at(int directory, const char* path, int flags) {
  struct statx found{};
  constexpr unsigned wanted = STATX_TYPE | STATX_MODE | STATX_SIZE | STATX_MTIME;
  if (const int error = or_errno(statx(directory, path, flags, wanted, &found)))
    return from_negated(error);
  file_status status{.size = found.stx_size,
                     .modified = std::chrono::system_clock::time_point(
                         std::chrono::seconds(found.stx_mtime.tv_sec) +
                         std::chrono::nanoseconds(found.stx_mtime.tv_nsec)),
                     .permissions = found.stx_mode & 07777U};
  if (S_ISREG(found.stx_mode)) status.kind = file_kind::regular;
  if (S_ISDIR(found.stx_mode)) status.kind = file_kind::directory;
  return status;
}

result<file_status> status_of_open(const shared_file& opened) {
  if (!opened) return errc::closed;
  return status_at(opened->descriptor(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC);
}

task<result<std::size_t>> read_all(shared_file source, std::span<std::byte> into,
                                   std::uint64_t offset) {
  constexpr std::size_t most_at_once = std::size_t{256} * 1024;
  if (const std::error_code error = why_unusable(source.get())) co_return error;
  std::size_t done = 0;
  while (done < into.size()) {
    co_await checkpoint();
    const std::span<std::byte> rest = into.subspan(done);
    const int cached =
        source->read_cached(rest.first(std::min(rest.size(), most_at_once)), offset + done);
    if (cached > 0) {
      done += cached;
      continue;
    }
    // Linux 5.9 and 5.10 also return zero for a page that is not cached.
    if (cached == 0 && offset + done >= status_of_open(source).value_or({.size = UINT64_MAX}).size)
      break;

    const result<std::size_t> count = co_await perform(source, {.kind = request_kind::file_read,
                                                                .descriptor = -1,
                                                                .data = rest.data(),
                                                                .size = rest.size(),
                                                                .offset = offset + done});
    if (!count) co_return count;
    done += *count;
    // After the end of the file, a direct read would not be aligned.
    if (*count == 0 || (source->is_direct() && *count % 512 != 0)) break;
  }
  co_return done;
}

task<result<>> flush(shared_file target, request_kind kind) {
  co_return (co_await perform(std::move(target), {kind, -1})).transform([](std::size_t) {});
}

/// `call` returns what the system call does.
template <class Call>
task<result<>> in_pool(const char* name, Call call) {
  return detail::real_call(
      name, [call = std::move(call)]() mutable { return to_result(or_errno(call())); });
}

task<result<>> fail(std::error_code error) { co_return error; }

task<result<>> invalid() { return fail(std::make_error_code(std::errc::invalid_argument)); }

}  // namespace

task<result<file>> file::open_in(shared_file directory, bool beneath, std::string path,
                                 open_options options) {
  if (const std::error_code refusal = detail::refusal_if_simulated()) co_return refusal;
  if (beneath && !directory) co_return errc::closed;
  const bool changes = options.create || options.exclusive || options.truncate;
  if (has_zero(path) || (changes && !options.write)) co_return std::errc::invalid_argument;
  co_await checkpoint();

  const int base = beneath ? directory->descriptor() : AT_FDCWD;
  const open_how how = how_to_open(options, beneath);
  open_how if_cached = how;
  if_cached.resolve |= RESOLVE_CACHED;
  int number = options.write ? -EAGAIN : open_as(base, path, if_cached);
  // A rename anywhere on the system can make the kernel unsure of a `..`, and ask for another try.
  for (int tries = 0;
       number < 0 && number != -ENOENT && (tries == 0 || (number == -EAGAIN && tries < 64));
       ++tries)
    number = co_await blocking("open", [&] { return open_as(base, path, how); });
  if (number < 0) co_return from_negated(number);
  co_return file(
      std::make_shared<detail::open_file>(detail::unique_descriptor(number), options.direct));
}

task<result<file>> file::open(std::string path, open_options options) {
  return open_in(nullptr, false, std::move(path), options);
}

task<result<file>> file::open_beneath(std::string path, open_options options) const {
  return open_in(opened_, true, std::move(path), options);
}

task<result<std::size_t>> file::read_at(io::mutable_bytes into, std::uint64_t offset) const {
  return read_all(opened_, into, offset);
}

task<io::send_result> file::write_at(io::bytes data, std::uint64_t offset) const {
  return io::send_piecewise(data.size(), [target = opened_, data, offset](std::size_t done) {
    return perform(target, {.kind = request_kind::file_write,
                            .descriptor = -1,
                            .data = data.data() + done,
                            .size = data.size() - done,
                            .offset = offset + done});
  });
}

task<result<>> file::sync() const { return flush(opened_, request_kind::file_sync); }
task<result<>> file::sync_data() const { return flush(opened_, request_kind::file_sync_data); }

task<result<>> file::resize(std::uint64_t size) const {
  if (!opened_) return fail(errc::closed);
  return in_pool("resize", [target = opened_, size] {
    return ftruncate(target->descriptor(), static_cast<off_t>(size));
  });
}

result<file_status> file::status() const noexcept { return status_of_open(opened_); }

task<result<>> file::close() {
  if (!opened_) return fail(errc::closed);
  // Every close reports what is pending, so it need not be the last one.
  return in_pool("close", [target = std::move(opened_)]() mutable {
    const shared_file own = std::move(target);
    const int duplicate = fcntl(own->descriptor(), F_DUPFD_CLOEXEC, 0);
    return duplicate < 0 ? duplicate : ::close(duplicate);
  });
}

task<result<file_status>> status_of(std::string path) {
  if (has_zero(path)) co_return std::errc::invalid_argument;
  co_return co_await detail::real_call("stat",
                                       [&path] { return status_at(AT_FDCWD, path.c_str(), 0); });
}

task<result<>> rename_file(std::string from, std::string to) {
  if (has_zero(from) || has_zero(to)) return invalid();
  return in_pool("rename", [from = std::move(from), to = std::move(to)] {
    return std::rename(from.c_str(), to.c_str());
  });
}

task<result<>> unlink_file(std::string path) {
  if (has_zero(path)) return invalid();
  return in_pool("unlink", [path = std::move(path)] { return unlink(path.c_str()); });
}

}  // namespace ringlet
