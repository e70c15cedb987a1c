// This file replaces the resolver for the whole test program, so no look-up leaves the process.
#include "../../net/src/connect_policy.hpp"
#include "support/sockets.hpp"

#include <netdb.h>

#include <cerrno>
#include <map>

using namespace ringlet;
using net::endpoint;
using net::net_errc;
using endpoints = std::vector<endpoint>;

namespace {

std::atomic<int> look_ups = 0;
std::atomic<int> stuck_look_ups = 0;
std::atomic<bool> resolver_is_stuck = false;

struct stub_entry : addrinfo {
  io::socket_address address;
};

addrinfo* stub_list(std::span<const endpoint> addresses) {
  if (addresses.empty()) return nullptr;
  auto* entry = new stub_entry{{}, addresses.front().to_socket_address()};
  entry->ai_family = entry->address.storage.ss_family;
  entry->ai_addr = entry->address.get();
  entry->ai_addrlen = entry->address.size;
  entry->ai_next = stub_list(addresses.subspan(1));
  return entry;
}

/// Holds a port and does not listen on it, so that connecting is refused.
struct refusing_port {
  refusing_port() { held.bind(endpoint::loopback(0).to_socket_address()).value(); }
  endpoint address() const { return endpoint::from_socket_address(held.local_address().value()); }

  io::socket held = io::socket::open(AF_INET, SOCK_STREAM).value();
};

/// A listener whose backlog is full, so that connecting gets no answer.
struct silent_port {
  static task<silent_port> make() {
    auto listener = net::tcp_listener::bind(endpoint::loopback(0), {.backlog = 0}).value();
    auto filler = (co_await net::tcp_stream::connect(listener.local_endpoint())).value();
    co_return silent_port{std::move(listener), std::move(filler)};
  }
  endpoint address() const { return listener.local_endpoint(); }

  net::tcp_listener listener;
  net::tcp_stream filler;
};

std::error_code code(std::errc error) { return {static_cast<int>(error), std::system_category()}; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" int getaddrinfo(const char* name, const char* /*service*/, const addrinfo* /*hints*/,
                           addrinfo** found) {
  ++look_ups;
  if (std::string_view(name) == "stuck.test") {
    ++stuck_look_ups;
    test::block_until([] { return !resolver_is_stuck; });
    --stuck_look_ups;
  }
  const std::map<std::string, int> failures{{"stuck.test", EAI_AGAIN},
                                            {"empty.test", EAI_NODATA},
                                            {"broken.test", EAI_SYSTEM},
                                            {"missing.test", EAI_NONAME}};
  if (const auto failure = failures.find(name); failure != failures.end()) {
    errno = EMFILE;
    return failure->second;
  }
  endpoints addresses{endpoint::loopback(0), endpoint::loopback(0)};
  if (std::string_view(name) == "both.test") addresses.push_back(endpoint::loopback_v6(0));
  *found = stub_list(addresses);
  return 0;
}

extern "C" void freeaddrinfo(addrinfo* list) noexcept {
  while (list) delete static_cast<stub_entry*>(std::exchange(list, list->ai_next));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

TEST_CASE("host:port is parsed and printed", "[once]") {
  CHECK(net::host_port::parse("[::1]:80").value() == net::host_port{"::1", 80});
  for (const char* text : {"a.test:0", "_a-1.test.:65535", "127.0.0.1:80", "[::1]:80", "1a:1",
                           "[fe80::1%lo]:1", "[fe80::1%7]:1"})
    CHECK(net::host_port::parse(text).value().to_string() == text);
}

TEST_CASE("a bad host:port gets an error that names the cause", "[once]") {
  const std::string label(63, 'a');
  const std::map<std::error_code, std::vector<std::string>> cases{
      {net_errc::missing_port, {"", "host", "host:", "[::1]", "[::1]:", "[::1]80"}},
      {net_errc::bad_port, {"a:65536", "a:-1", "a:+1", "a:http", "a: 1", "a:1 "}},
      {net_errc::missing_host, {":80"}},
      {net_errc::bad_brackets, {"::1", "::1:80", "[::1:80", "[a]:80", "[]:80", "[[::1]]:80"}},
      {net_errc::bad_host_name,
       {"a b:1", "a..b:1", ".:1", "a\n:1", std::string("a\0b:1", 5), label + "a:1",
        label + "." + label + "." + label + "." + label + ":1"}},
      {errc::bad_address,
       {"127.1:1", "0x7f000001:1", "0177.0.0.1:1", "[::g]:1", "[fe80::1%]:1", "[::1%no-such]:1"}}};
  for (const auto& [error, texts] : cases) {
    for (const std::string& text : texts) {
      CAPTURE(text);
      CHECK(net::host_port::parse(text).error() == error);
    }
  }
}

TEST_CASE("families take turns, and the most useful error wins", "[once]") {
  const auto v4 = endpoint::loopback;
  const auto v6 = endpoint::loopback_v6;
  CHECK(net::interleave_families({v6(1), v6(2), v6(3), v4(4)}) ==
        endpoints{v6(1), v4(4), v6(2), v6(3)});
  CHECK(net::interleave_families({v4(1), v6(2), v6(3), v6(4), v4(5)}) ==
        endpoints{v4(1), v6(2), v4(5), v6(3), v6(4)});

  using enum std::errc;
  CHECK(net::most_useful({code(network_unreachable), code(timed_out), code(connection_refused),
                          code(connection_reset)}) == connection_refused);
  CHECK(net::most_useful({code(address_not_available), code(host_unreachable),
                          code(address_family_not_supported)}) == host_unreachable);
}

TEST_CASE("only well-formed names reach the resolver") {
  runtime rt(test::options());
  const int before = look_ups;
  CHECK(rt.block_on(net::resolve("[::1]:7")).value() == endpoints{endpoint::loopback_v6(7)});
  CHECK(rt.block_on(net::resolve("no-port")).error() == net_errc::missing_port);
  CHECK(rt.block_on(net::resolve(net::host_port{"a b", 7})).error() == net_errc::bad_host_name);
  CHECK(rt.metrics().blocking.idle == 0);
  CHECK(look_ups == before);
  CHECK(rt.block_on(net::resolve("both.test:7")).value() ==
        endpoints{endpoint::loopback(7), endpoint::loopback_v6(7)});
}

TEST_CASE("a failed look-up says why") {
  runtime rt(test::options());
  const std::error_code missing = rt.block_on(net::tcp_stream::connect("missing.test:7")).error();
  CHECK(missing == net::resolve_errc::host_not_found);
  CHECK(missing.message() == gai_strerror(EAI_NONAME));
  CHECK(rt.block_on(net::resolve("empty.test:7")).error() == missing);
  CHECK(rt.block_on(net::resolve("stuck.test:7")).error() == net::resolve_errc::try_again);
  CHECK(rt.block_on(net::resolve("broken.test:7")).error() == std::errc::too_many_files_open);
}

TEST_CASE("stuck look-ups hold up neither their callers nor the blocking pool") {
  runtime_options options = test::options(1);
  options.blocking.max_threads = 65;
  runtime rt(options);
  resolver_is_stuck = true;
  std::vector<join_handle<result<endpoints>>> callers(100);
  for (auto& each : callers) each = rt.spawn(net::resolve("stuck.test:7"));
  test::block_until([] { return stuck_look_ups == 64; });

  CHECK(rt.block_on(blocking([] { return 1; })) == 1);
  CHECK(rt.block_on(net::tcp_stream::connect("stuck.test:7", {.timeout = 1ms})).error() ==
        std::errc::timed_out);
  for (auto& each : callers)
    CHECK(rt.block_on(each.stop()).error() == std::errc::operation_canceled);
  CHECK(stuck_look_ups == 64);
  resolver_is_stuck = false;
}

TEST_CASE("connect takes a name") {
  runtime rt(test::options());
  const net::tcp_listener listener = test::listen();
  const std::string name = "here.test:" + std::to_string(listener.local_endpoint().port());
  CHECK(rt.block_on(net::tcp_stream::connect(name)).value().peer_endpoint().value() ==
        listener.local_endpoint());
}

TEST_CASE("connect moves on at once after a failure, and stops at the first success") {
  test::run([]() -> task<> {
    const refusing_port refusing;
    const net::tcp_listener first = test::listen();
    net::tcp_listener second = test::listen();
    const endpoints all{refusing.address(), first.local_endpoint(), second.local_endpoint()};
    const auto connected = co_await net::tcp_stream::connect(all, {.timeout = 1h, .stagger = 1h});
    CHECK(connected.value().peer_endpoint().value() == first.local_endpoint());
    const auto unasked = co_await timeout(1ms, second.accept());
    CHECK(unasked.error() == std::errc::timed_out);

    const auto refused = co_await net::tcp_stream::connect(endpoints(3, refusing.address()));
    CHECK(refused.error() == std::errc::connection_refused);
    const auto nowhere = co_await net::tcp_stream::connect(endpoints());
    CHECK(nowhere.error() == net_errc::no_endpoints);
  });
}

TEST_CASE("connect overtakes a silent endpoint, keeps its deadline, and leaves no socket") {
  test::run([]() -> task<> {
    const silent_port silent = co_await silent_port::make();
    const net::tcp_listener open = test::listen();
    const endpoints all{silent.address(), silent.address(), open.local_endpoint()};
    const std::size_t before = test::open_descriptors();

    const auto late = co_await net::tcp_stream::connect(all, {.timeout = 20ms, .stagger = 1h});
    CHECK(late.error() == std::errc::timed_out);
    const auto cancelled = co_await timeout(
        25ms, net::tcp_stream::connect(endpoints(5, silent.address()), {.stagger = 0s}));
    CHECK(cancelled.error() == std::errc::timed_out);
    CHECK(test::open_descriptors() == before);

    const auto connected = co_await net::tcp_stream::connect(all, {.stagger = 10ms});
    CHECK(connected.value().peer_endpoint().value() == open.local_endpoint());
    CHECK(test::open_descriptors() == before + 1);
  });
}
