// Reads through `ringlet::file`, with a task for each reader.
#include <ringlet/file.hpp>
#include <ringlet/ringlet.hpp>

#include "common/file_reads.hpp"
#include "parse_mode.hpp"

#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace {

using ringlet::task;

task<long> read_blocks(const ringlet::file& source, bench::slice reads) {
  const auto buffer = std::make_unique<bench::block>();  // A frame is not aligned enough.
  const ringlet::io::mutable_bytes into(buffer.get(), sizeof *buffer);
  long sum = 0;
  for (long read = reads.begin; read < reads.end; ++read) {
    const auto count = co_await source.read_at(into, bench::file_reads::offset_of(read));
    bench::file_reads::check_whole(static_cast<long>(count.value()));
    sum += buffer->number;
  }
  co_return sum;
}

task<long> read_all(const ringlet::file& source, const bench::file_reads& reads) {
  std::vector<task<long>> readers;
  readers.reserve(reads.readers());
  for (int reader = 0; reader < reads.readers(); ++reader)
    readers.push_back(read_blocks(source, reads.reads_of(reader)));
  const std::vector<long> sums = co_await ringlet::when_all(std::move(readers));
  co_return std::reduce(sums.begin(), sums.end());
}

void run(const bench::request& asked) {
  const bench::file_reads reads(asked);
  ringlet::runtime runtime(
      {.threads = static_cast<unsigned>(asked.threads), .mode = bench::parse_mode(asked.mode)});
  const ringlet::file source =
      runtime.block_on(ringlet::file::open(reads.path(), {.direct = reads.is_direct()})).value();
  reads.measure([&] { return runtime.block_on(read_all(source, reads)); });
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
