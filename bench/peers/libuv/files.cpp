// Reads through libuv's thread pool. Each reader's callback starts its next read.
#include <fcntl.h>
#include <uv.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "common/file_reads.hpp"

namespace {

struct reader {
  void read_next() {
    if (left.size() == 0) return;
    const uv_buf_t into = uv_buf_init(reinterpret_cast<char*>(&buffer), sizeof buffer);
    request.data = this;
    uv_fs_read(uv_default_loop(), &request, file, &into, 1,
               bench::file_reads::offset_of(left.begin++), on_read);
  }

  static void on_read(uv_fs_t* done) {
    reader& self = *static_cast<reader*>(done->data);
    self.last_result = done->result;
    uv_fs_req_cleanup(done);
    self.sum += self.buffer.number;
    if (self.last_result == sizeof buffer) self.read_next();
  }

  bench::block buffer;
  uv_fs_t request{};
  uv_file file = -1;
  bench::slice left{};
  long sum = 0;
  long last_result = sizeof buffer;
};

void run(const bench::request& asked) {
  const bench::file_reads reads(asked);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the pool has not started.
  setenv("UV_THREADPOOL_SIZE", std::to_string(reads.readers()).c_str(), 1);
  const int file = bench::checked(
      open(reads.path().c_str(), reads.is_direct() ? O_RDONLY | O_DIRECT : O_RDONLY), "open");

  reads.measure([&] {
    std::vector<reader> readers(reads.readers());
    for (int number = 0; reader & each : readers) {
      each.file = file;
      each.left = reads.reads_of(number++);
      each.read_next();
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    long sum = 0;
    for (const reader& each : readers) {
      bench::file_reads::check_whole(each.last_result);
      sum += each.sum;
    }
    return sum;
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::workload_main(argc, argv, run); }
