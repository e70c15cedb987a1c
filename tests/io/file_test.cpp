#include "support/scratch_folder.hpp"
#include "support/sockets.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

using namespace ringlet;
namespace fs = std::filesystem;

namespace {

/// In the working directory, since /tmp may be in memory and then has no direct I/O.
struct scratch_folder : test::scratch_folder {
  scratch_folder() : test::scratch_folder(fs::current_path()) {}
};

constexpr open_options fresh{.write = true, .exclusive = true};

/// Writes a file, and drops it from the page cache.
task<file> cold_file(std::string path, const std::string& text) {
  file made = (co_await file::open(path, fresh)).value();
  (co_await made.write_at(text, 0)).value();
  (co_await made.sync_data()).value();
  const int same = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  posix_fadvise(same, 0, 0, POSIX_FADV_DONTNEED);
  ::close(same);
  co_return made;
}

}  // namespace

TEST_CASE("a file gives back what was written, from the disk and from the cache") {
  const scratch_folder folder;
  const std::string text = test::numbered(1'000'003);
  test::run([&]() -> task<> {
    const file data = co_await cold_file(folder / "data", text);
    for (const std::size_t offset : {0, 0, 999'999, 1'000'003, 2'000'000}) {
      std::string read(text.size() + 10, '?');
      read.resize((co_await data.read_at(read, offset)).value());
      CHECK((read == text.substr(std::min(offset, text.size()))));
    }
    std::array<char, 1> one{};
    const auto beyond = co_await data.read_at(one, UINT64_MAX);
    CHECK(beyond.error() == std::errc::invalid_argument);
  });
}

TEST_CASE("a file is replaced, resized, described, closed and removed") {
  const scratch_folder folder;
  const std::size_t descriptors = test::open_descriptors();
  test::run([&]() -> task<> {
    file draft = (co_await file::open(folder / "draft",
                                      {.write = true, .create = true, .permissions = 0600}))
                     .value();
    (co_await draft.resize(5)).value();
    (co_await draft.sync()).value();
    CHECK(draft.status().value().size == 5);
    (co_await draft.close()).value();
    const io::send_result late = co_await draft.write_at("x", 0);
    CHECK(late.error() == errc::closed);

    (co_await rename_file(folder / "draft", folder / "final")).value();
    const file_status found = (co_await status_of(folder / "final")).value();
    CHECK(found.kind == file_kind::regular);
    CHECK(found.permissions == 0600);
    CHECK(std::chrono::abs(std::chrono::system_clock::now() - found.modified) < 24h);

    const auto taken = co_await file::open(folder / "final", fresh);
    CHECK(taken.error() == std::errc::file_exists);
    const auto cut = co_await file::open(folder / "final" + std::string("\0.txt", 5));
    CHECK(cut.error() == std::errc::invalid_argument);
    const auto read_only = co_await file::open(folder / "final", {.truncate = true});
    CHECK(read_only.error() == std::errc::invalid_argument);

    (co_await unlink_file(folder / "final")).value();
    const auto gone = co_await file::open(folder / "final");
    CHECK(gone.error() == std::errc::no_such_file_or_directory);
  });
  CHECK(test::open_descriptors() == descriptors);
}

TEST_CASE("no path leads out of a folder, and a FIFO does not hold up its opener") {
  const scratch_folder folder;
  fs::create_directories(folder / "root/sub");
  std::ofstream(folder / "secret") << "secret";
  std::ofstream(folder / "root/public") << "public";
  fs::create_symlink("../secret", folder / "root/link");
  mkfifo((folder / "root/fifo").c_str(), 0600);
  test::run([&]() -> task<> {
    const file root = (co_await file::open(folder / "root")).value();
    CHECK(root.status().value().kind == file_kind::directory);
    const auto inside = co_await root.open_beneath("sub/../public");
    CHECK(inside.value().status().value().size == 6);
    const auto fifo = co_await root.open_beneath("fifo");
    CHECK(fifo.value().status().value().kind == file_kind::other);
    const std::vector<std::string> escapes{"../secret", "link", folder / "secret"};
    for (const std::string& path : escapes) {
      const auto outside = co_await root.open_beneath(path);
      CHECK(outside.error() == std::errc::cross_device_link);
    }
  });
}

TEST_CASE("a full disk and a short write reach the caller") {
  const scratch_folder folder;
  const auto earlier_handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit earlier{};
  getrlimit(RLIMIT_FSIZE, &earlier);
  const auto [full, limited] = test::run([&]() -> task<std::array<io::send_result, 2>> {
    const file device = (co_await file::open("/dev/full", {.write = true})).value();
    const file small = (co_await file::open(folder / "small", fresh)).value();
    const rlimit tight{.rlim_cur = 1000, .rlim_max = earlier.rlim_max};
    const io::send_result to_device = co_await device.write_at("x", 0);
    const std::string text(3000, 'x');
    setrlimit(RLIMIT_FSIZE, &tight);
    const io::send_result to_small = co_await small.write_at(text, 0);
    setrlimit(RLIMIT_FSIZE, &earlier);
    co_return {to_device, to_small};
  });
  std::signal(SIGXFSZ, earlier_handler);
  CHECK(full.error() == std::errc::no_space_on_device);
  CHECK(limited.error() == std::errc::file_too_large);
  CHECK(limited.sent() == 1000);
}

TEST_CASE("direct reads run together, and end with the file") {
  struct alignas(4096) block : std::array<char, 4096> {};
  const scratch_folder folder;
  const std::string text = test::numbered((31 * sizeof(block)) + 100);
  std::vector<block> blocks(32);
  test::run([&]() -> task<> {
    co_await cold_file(folder / "data", text);
    const file direct = (co_await file::open(folder / "data", {.direct = true})).value();
    std::vector<task<result<std::size_t>>> reads;
    reads.reserve(blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i)
      reads.push_back(direct.read_at(blocks[i], i * sizeof(block)));
    const auto counts = co_await when_all(std::move(reads));
    std::string read;
    for (std::size_t i = 0; i < blocks.size(); ++i)
      read.append(blocks[i].data(), counts[i].value());
    CHECK((read == text));
  });
}

TEST_CASE("a file goes to a socket whole, however often the send is cut short") {
  const scratch_folder folder;
  const std::string text = test::numbered(6 << 20);
  test::run([&]() -> task<> {
    const file data = co_await cold_file(folder / "data", text);
    test::connection pair = co_await test::connect_pair();
    const auto send = [&]() -> task<std::error_code> {
      for (std::size_t at = 7; at < text.size();)
        at += (co_await timeout(300us, pair.near.send_file(data, at, text.size() - at))).sent();
      const io::send_result too_far = co_await pair.near.send_file(data, text.size() - 3, 10);
      (co_await pair.near.shutdown_send()).value();
      co_return too_far.sent() == 3 ? too_far.error() : std::error_code();
    };
    auto [error, received] = co_await when_all(send, test::read_to_end(pair.far));
    CHECK(error == errc::unexpected_end);
    CHECK((received == text.substr(7) + text.substr(text.size() - 3)));

    const io::send_result shut = co_await pair.near.send_file(data, 0, 10);
    CHECK(shut.error() == std::errc::broken_pipe);  // And no SIGPIPE.
  });
}

TEST_CASE("a peer that half-closes and does not read makes a file's sender wait, not spin") {
  const scratch_folder folder;
  const std::string text = test::numbered(2 << 20);
  runtime rt(test::options());
  rt.block_on([&]() -> task<> {
    const file data = co_await cold_file(folder / "data", text);
    test::connection pair = co_await test::connect_pair();
    pair.near.set_send_buffer_size(16384).value();
    (co_await pair.far.shutdown_send()).value();
    const auto read_late = [&]() -> task<std::string> {
      co_await sleep_for(50ms);
      CHECK(test::total(rt, &worker_metrics::jobs_run) < 200);
      co_return co_await test::read(pair.far, text.size());
    };
    auto [sent, received] = co_await when_all(pair.near.send_file(data, 0, text.size()), read_late);
    CHECK(sent.has_value());
    CHECK((received == text));
  });
}
