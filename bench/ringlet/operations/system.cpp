// Files in the working directory, pipes, child processes and signals.
#include <ringlet/file.hpp>
#include <ringlet/io/descriptor.hpp>
#include <ringlet/process.hpp>
#include <ringlet/signal_set.hpp>

#include "common/posix.hpp"
#include "workloads.hpp"

#include <fcntl.h>

#include <array>

namespace bench {
namespace {

using ringlet::file;

constexpr ringlet::open_options fresh{.write = true, .create = true, .truncate = true};

task<long> opens(long count) {
  long opened = 0;
  for (long i = 0; i < count; ++i) opened += (co_await file::open("files/large")).has_value();
  co_return opened;
}

task<long> stats(long count) {
  long found = 0;
  for (long i = 0; i < count; ++i)
    found += (co_await ringlet::status_of("files/large")).value().size > 0;
  co_return found;
}

task<long> writes(long count) {
  const file target = (co_await file::open("written", fresh)).value();
  const std::string block(block_size, 'x');
  for (long i = 0; i < count; ++i) (co_await target.write_at(block, i * block_size)).value();
  (co_await ringlet::unlink_file("written")).value();
  co_return static_cast<long>(target.status().value().size) / block_size;
}

task<long> large_reads(long count) {
  const file source = (co_await file::open("files/large")).value();
  std::string into(large_size, ' ');
  long whole = 0;
  for (long i = 0; i < count; ++i)
    whole += (co_await source.read_at(into, i % few * large_size)).value() == large_size;
  co_return whole;
}

task<long> replacements(long count) {
  const std::string block(block_size, 'x');
  long replaced = 0;
  for (; replaced < count; ++replaced) {
    file draft = (co_await file::open("draft", fresh)).value();
    (co_await draft.write_at(block, 0)).value();
    (co_await draft.sync_data()).value();
    (co_await draft.close()).value();
    (co_await ringlet::rename_file("draft", "final")).value();
  }
  co_return replaced;
}

task<long> through_a_pipe(long count) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_NONBLOCK), "pipe2");
  auto in = ringlet::io::descriptor::adopt(ends[0]);
  auto out = ringlet::io::descriptor::adopt(ends[1]);
  std::string data(message_size, 'x');
  long whole = 0;
  for (long i = 0; i < count; ++i) {
    (co_await out.write(data)).value();
    whole += (co_await in.read_some(data)).value() == message_size;
  }
  co_return whole;
}

task<long> children(long count) {
  const std::vector<std::string> command{"/bin/true"};
  long succeeded = 0;
  for (long i = 0; i < count; ++i) {
    const ringlet::process child = (co_await ringlet::process::spawn(command)).value();
    succeeded += (co_await child.wait()).value().success();
  }
  co_return succeeded;
}

task<long> signals(long count) {
  ringlet::signal_set caught{SIGUSR1};
  long seen = 0;
  for (long i = 0; i < count; ++i) {
    checked(raise(SIGUSR1), "raise");
    seen += co_await caught.next() == SIGUSR1;
  }
  co_return seen;
}

}  // namespace

workloads system_workloads() {
  return {{"file-open", opens},           {"file-stat", stats},
          {"file-write", writes},         {"file-read", large_reads},
          {"file-replace", replacements}, {"pipe", through_a_pipe},
          {"process", children},          {"signal", signals}};
}

}  // namespace bench
