#include <ringlet/net/buffered_reader.hpp>
#include <ringlet/net/unix.hpp>

#include "support/scratch_folder.hpp"
#include "support/sockets.hpp"

#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

using namespace ringlet;
using net::net_errc;
using net::unix_listener;
using net::unix_stream;
namespace fs = std::filesystem;

namespace {

/// A runtime, and a folder for its sockets.
class sandbox {
 public:
  std::string path() const { return folder / "socket"; }

  result<unix_listener> bind(const std::string& address, net::unix_listen_options options = {}) {
    return rt.block_on(unix_listener::bind(address, options));
  }
  result<unix_stream> connect(const std::string& address) {
    return rt.block_on(unix_stream::connect(address));
  }

  /// Unlike a listener, it leaves its file behind.
  io::socket bare_socket(int type) const {
    sockaddr_un local{.sun_family = AF_UNIX, .sun_path = {}};
    std::ranges::copy(path(), std::begin(local.sun_path));
    io::socket_address address{.size = sizeof local};
    std::memcpy(&address.storage, &local, sizeof local);
    io::socket bare = io::socket::open(AF_UNIX, type).value();
    bare.bind(address).value();
    return bare;
  }

  test::scratch_folder folder;
  runtime rt{test::options()};
};

task<> answer_line(unix_stream peer) {
  net::buffered_reader in(peer);
  const std::string answer = "re: " + std::string((co_await in.read_line()).value().value_or(""));
  (co_await peer.send(answer)).value();
}

task<std::string> ask(unix_stream peer) {
  (co_await peer.send("hello")).value();
  (co_await peer.shutdown_send()).value();
  net::buffered_reader in(peer);
  co_return std::string((co_await in.read_line()).value().value_or(""));
}

std::string padded(std::string address, std::size_t size) {
  address.resize(size, 'x');
  return address;
}

}  // namespace

TEST_CASE_METHOD(sandbox, "serve takes the longest path and abstract name, and leaves no file") {
  for (const std::string& address : {padded(path(), 107), padded("@" + path(), 108)}) {
    join_handle<> serving = rt.spawn(net::serve(bind(address).value(), answer_line));
    CHECK(fs::is_empty(folder.path()) == address.starts_with('@'));
    CHECK(rt.block_on(ask(connect(address).value())) == "re: hello");
    CHECK(bind(address).error() == std::errc::address_in_use);
    CHECK(rt.block_on(serving.stop()).error() == std::errc::operation_canceled);
    CHECK(fs::is_empty(folder.path()));
    CHECK_FALSE(connect(address));
  }
}

TEST_CASE_METHOD(sandbox, "a bad Unix address gets an error that names the cause") {
  for (const std::string& address : {padded(path(), 108), padded("@" + path(), 109)}) {
    CHECK(bind(address).error() == net_errc::path_too_long);
    CHECK(connect(address).error() == net_errc::path_too_long);
  }
  for (const std::string& address : {std::string(), std::string("@"), path() + '\0'})
    CHECK(bind(address).error() == net_errc::bad_path);
  CHECK(bind(folder / "no/socket").error() == std::errc::no_such_file_or_directory);
  CHECK(connect(path()).error() == std::errc::no_such_file_or_directory);
  CHECK(bind("@" + path(), {.permissions = 0600}).error() == std::errc::operation_not_supported);
}

TEST_CASE_METHOD(sandbox, "of several servers that find a stale socket, one replaces it") {
  for (int round = 0; round < 20; ++round) {
    bare_socket(SOCK_STREAM);
    CHECK(connect(path()).error() == std::errc::connection_refused);
    std::vector<join_handle<result<unix_listener>>> rivals(4);
    for (auto& each : rivals) each = rt.spawn(unix_listener::bind(path()));
    std::vector<unix_listener> bound;
    for (auto& each : rivals)
      if (auto listener = each.get()) bound.push_back(std::move(*listener));
    CHECK(bound.size() == 1);
    CHECK(connect(path()));
  }
}

TEST_CASE_METHOD(sandbox, "a live socket is not replaced, and sees no probe") {
  for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
    const io::socket not_listening = bare_socket(type);
    CHECK(bind(path()).error() == std::errc::address_in_use);
    CHECK(fs::remove(path()));
  }
  unix_listener live = bind(path()).value();
  CHECK(bind(path()).error() == std::errc::address_in_use);
  CHECK(rt.block_on(timeout(1ms, live.accept())).error() == std::errc::timed_out);
  CHECK(connect(path()));
}

TEST_CASE_METHOD(sandbox, "no other kind of file is replaced") {
  bare_socket(SOCK_STREAM);
  std::ofstream(folder / "file") << "data";
  fs::create_directory(folder / "folder");
  fs::create_symlink(path(), folder / "link");
  for (const char* name : {"file", "folder", "link"}) {
    CHECK(bind(folder / name).error() == net_errc::not_a_socket);
    CHECK(fs::exists(folder / name));
  }
}

TEST_CASE_METHOD(sandbox, "a listener sets its file's mode, and removes only its own file") {
  unix_listener first = bind(path(), {.permissions = 0600}).value();
  CHECK(fs::status(path()).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::remove(path());
  unix_listener second = bind(path()).value();
  first.close();
  CHECK(fs::exists(path()));
  second.close();
  CHECK_FALSE(fs::exists(path()));
  CHECK(rt.block_on(second.accept()).error() == errc::closed);
}

TEST_CASE_METHOD(sandbox, "a connect to a full backlog waits for room") {
  unix_listener listener = bind(path(), {.backlog = 0}).value();
  const unix_stream filler = connect(path()).value();
  auto waiting = rt.spawn(unix_stream::connect(path()));
  CHECK(rt.block_on(timeout(5ms, unix_stream::connect(path()))).error() == std::errc::timed_out);
  CHECK(rt.block_on(listener.accept()));
  CHECK(waiting.get());
}

TEST_CASE_METHOD(sandbox, "a pair is connected, and knows its peer") {
  auto [near, far] = unix_stream::pair().value();
  const net::credentials peer = near.peer_credentials().value();
  CHECK(peer.process == getpid());
  CHECK(peer.user == geteuid());
  CHECK(peer.group == getegid());
  const auto said = rt.block_on(when_all(ask(std::move(near)), answer_line(std::move(far))));
  CHECK(std::get<0>(said) == "re: hello");
}
