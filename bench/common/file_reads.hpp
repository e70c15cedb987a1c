// The workloads `cached-reads` and `direct-reads`: scattered blocks of a file.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "common/posix.hpp"
#include "common/workload.hpp"

namespace bench {

/// In the file, each block starts with its number.
struct alignas(4096) block {
  long number = 0;
  std::array<char, 4096 - sizeof(long)> rest{};
};

class file_reads {
 public:
  /// The file lies beside the program, since the temporary folder may have no device behind it.
  explicit file_reads(const request& asked)
      : count_(asked.count), direct_(asked.workload == "direct-reads") {
    if (!direct_ && asked.workload != "cached-reads")
      throw std::invalid_argument("unknown workload '" + asked.workload + "'");
    std::string name = std::filesystem::read_symlink("/proc/self/exe").string() + "-XXXXXX";
    fd_ = checked(mkstemp(name.data()), "mkstemp");
    checked(unlink(name.c_str()), "unlink");
    for (block next; next.number < blocks; ++next.number)
      check_whole(checked(static_cast<int>(write(fd_, &next, sizeof next)), "write"));
    checked(fsync(fd_), "fsync");
  }
  file_reads(const file_reads&) = delete;
  file_reads& operator=(const file_reads&) = delete;
  ~file_reads() { close(fd_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(fd_); }
  bool is_direct() const { return direct_; }
  int readers() const { return direct_ ? 64 : 1; }

  /// The reads that fall to one of the readers, which makes them one after another.
  slice reads_of(int reader) const { return share(count_, reader, readers()); }
  static long offset_of(long read) { return block_of(read) * long{sizeof(block)}; }

  static void check_whole(long transferred) {
    if (transferred != sizeof(block))
      throw std::runtime_error("a block's transfer returned " + std::to_string(transferred));
  }

  /// Times `run`, which makes every read and returns the sum of the blocks' numbers.
  void measure(auto run) const {
    expectation expected{.checksum = 0, .operations = count_};
    for (long read = 0; read < count_; ++read) expected.checksum += block_of(read);
    measure_against(expected, run);
  }

 private:
  static constexpr long blocks = 16384;

  static long block_of(long read) { return read * 6151 % blocks; }

  long count_;
  bool direct_;
  int fd_ = -1;
};

}  // namespace bench
