// Floors for the `operations` and `growth` benchmarks: the bare calls on one thread, which plays
// both ends in turn and so never waits.
#include "common/operations.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <map>
#include <memory>

#include "common/posix.hpp"

namespace bench {
namespace {

std::array<char, large_size> data{};

long repeated(long count, auto succeeds) {
  long done = 0;
  for (long i = 0; i < count; ++i) done += succeeds(i);
  return done;
}

/// The process ends soon, and closes them.
std::array<int, 2> unix_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "socketpair");
  return ends;
}

bool pass(int from, int to, long size) {
  for (long left = size; left > 0;) {
    const long sent = write(from, data.data(), left);
    if (sent <= 0 || read(to, data.data(), sent) != sent) return false;
    left -= sent;
  }
  return true;
}

long round_trips(long count, long question, long answer) {
  const auto ends = unix_pair();
  return repeated(count, [&](long) {
    return pass(ends[0], ends[1], question) && pass(ends[1], ends[0], answer);
  });
}

long through_a_pipe(long count) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  return repeated(count, [&](long) { return pass(ends[1], ends[0], message_size); });
}

long datagrams(long count) {
  const int from = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  const int to = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  sockaddr_in address = bind_to_loopback(to);
  const auto* generic = reinterpret_cast<sockaddr*>(&address);
  return repeated(count, [&](long) {
    return sendto(from, data.data(), message_size, 0, generic, sizeof address) > 0 &&
           recv(to, data.data(), data.size(), 0) == message_size;
  });
}

long resolves(long count, const char* host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  return repeated(count, [&](long) {
    addrinfo* found = nullptr;
    if (getaddrinfo(host, "80", &hints, &found) != 0) return false;
    freeaddrinfo(found);
    return true;
  });
}

int create(const char* name) {
  return checked(open(name, O_RDWR | O_CREAT | O_TRUNC, 0666), "open");
}

long opens(long count) {
  return repeated(count, [](long) { return close(open("files/large", O_RDONLY)) == 0; });
}

long stats(long count) {
  struct stat found{};
  return repeated(count, [&](long) { return stat("files/large", &found) == 0; });
}

long writes(long count) {
  const int target = create("written");
  const long whole = repeated(count, [&](long i) {
    return pwrite(target, data.data(), block_size, i * block_size) == block_size;
  });
  checked(unlink("written"), "unlink");
  checked(close(target), "close");
  return whole;
}

long large_reads(long count) {
  const int source = checked(open("files/large", O_RDONLY), "open");
  return repeated(count, [&](long i) {
    return pread(source, data.data(), large_size, i % few * large_size) == large_size;
  });
}

long replacements(long count) {
  return repeated(count, [](long) {
    const int draft = create("draft");
    return write(draft, data.data(), block_size) == block_size && fdatasync(draft) == 0 &&
           close(draft) == 0 && rename("draft", "final") == 0;
  });
}

long children(long count) {
  std::string program = "/bin/true";
  const std::array<char*, 2> words{program.data(), nullptr};
  return repeated(count, [&](long) {
    pid_t child = 0;
    int status = 1;
    return posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
  });
}

using tls_end = std::unique_ptr<SSL, decltype(&SSL_free)>;

SSL_CTX* tls_context() {
  SSL_CTX* made = SSL_CTX_new(TLS_method());
  if (!made || SSL_CTX_use_certificate_chain_file(made, "certificate.pem") != 1 ||
      SSL_CTX_use_PrivateKey_file(made, "key.pem", SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256") != 1)
    throw std::runtime_error("cannot load the certificate");
  SSL_CTX_set_read_ahead(made, 1);
  return made;
}

/// Calls `traffic(pass)`, where `pass(end, size)` moves at most a record from that end.
long over_tls(auto traffic) {
  static SSL_CTX* const context = tls_context();
  const auto sockets = unix_pair();
  const std::array ends{tls_end(SSL_new(context), SSL_free), tls_end(SSL_new(context), SSL_free)};
  SSL_set_fd(ends[0].get(), sockets[0]);
  SSL_set_fd(ends[1].get(), sockets[1]);
  for (int flight = 0; flight < 3; ++flight) {
    SSL_connect(ends[0].get());
    SSL_accept(ends[1].get());
  }
  return traffic([&](int from, int size) {
    return SSL_write(ends.at(from).get(), data.data(), size) == size &&
           SSL_read(ends.at(1 - from).get(), data.data(), size) == size;
  });
}

long small_records(long count) {
  return over_tls([&](auto pass) {
    return repeated(count, [&](long) { return pass(0, message_size) && pass(1, message_size); });
  });
}

long tls_bulk(long kib) {
  constexpr int record_kib = 16;
  return over_tls([&](auto pass) {
    return record_kib *
           repeated(kib / record_kib, [&](long) { return pass(0, record_kib * 1024); });
  });
}

long plain_loop(long count) { return repeated(count, costly_one); }

long indirect_calls(long count) {
  long (*const volatile next)(long) = costly_one;
  return repeated(count, [&](long i) { return next(i); });
}

void run(const request& asked) {
  const std::map<std::string_view, long (*)(long)> workloads = {
      {"generator", indirect_calls},
      {"reduce", plain_loop},
      {"reduce-small", plain_loop},
      {"unix-round-trip", [](long n) { return round_trips(n, message_size, message_size); }},
      {"http-post", [](long n) { return round_trips(n, block_size, message_size); }},
      {"http-post-large", [](long n) { return round_trips(n, large_size, message_size); }},
      {"http-routes", [](long n) { return round_trips(n, message_size, message_size); }},
      {"http-streamed", [](long n) { return round_trips(n, message_size, 0); }},
      {"datagram", datagrams},
      {"gossip-send", datagrams},
      {"resolve-numeric", [](long n) { return resolves(n, "127.0.0.1"); }},
      {"resolve-localhost", [](long n) { return resolves(n, "localhost"); }},
      {"file-open", opens},
      {"file-stat", stats},
      {"file-write", writes},
      {"file-read", large_reads},
      {"file-replace", replacements},
      {"pipe", through_a_pipe},
      {"process", children},
      {"tls-round-trip", small_records},
      {"tls-transfer", tls_bulk},
  };
  const auto work = find_workload(workloads, asked);
  measure_cost(asked.count, [&] { return work(asked.count); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::workload_main(argc, argv, bench::run); }
