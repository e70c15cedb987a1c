#include "server_flags.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <system_error>

namespace examples {
namespace {

template <class Value>
void add_choice(CLI::App& app, const std::string& flag, Value& chosen,
                const std::map<std::string, Value>& choices, const std::string& help) {
  app.add_option_function<std::string>(
         flag, [&chosen, choices](const std::string& name) { chosen = choices.at(name); }, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void add_runtime_flags(CLI::App& app, ringlet::runtime_options& runtime) {
  using ringlet::hand_over;
  using ringlet::scheduling;

  app.add_option("--threads", runtime.threads, "Workers; by default one for each usable core")
      ->check(CLI::Range(1, 1024));
  add_choice<scheduling>(app, "--mode", runtime.mode,
                         {{"work-stealing", scheduling::work_stealing},
                          {"leader-followers", scheduling::leader_followers}},
                         "How the workers share I/O; work-stealing by default");
  add_choice<hand_over>(
      app, "--hand-over", runtime.rotation,
      {{"adaptive", hand_over::adaptive},
       {"before", hand_over::before_handling},
       {"after", hand_over::after_handling}},
      "Whether a leader wakes the next before or after its batch; by default only if that pays");
  app.add_option("--leaders", runtime.leaders, "Rings in leader-followers mode")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.add_flag("--pin", runtime.pin_threads, "Bind each worker to a core");
}

void parse(CLI::App& app, int argc, char** argv, std::span<const extra_flag> extras) {
  for (const auto& [name, help, value, required] : extras) {
    if (const auto* text = std::get_if<std::string*>(&value)) {
      app.add_option(name, **text, help)->required(required);
    } else if (const auto* number = std::get_if<std::uint32_t*>(&value)) {
      app.add_option(name, **number, help)
          ->check(CLI::Range(1, 1'000'000'000))
          ->capture_default_str()
          ->required(required);
    } else if (const auto* is_on = std::get_if<bool*>(&value)) {
      app.add_flag(name, **is_on, std::string(help));
    } else {
      app.add_option(name, *std::get<std::vector<std::string>*>(value), help)
          ->allow_extra_args(false)
          ->required(required);
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp& help) {
    std::exit(app.exit(help));  // NOLINT(concurrency-mt-unsafe): there is one thread so far.
  }
}

/// The usual soft limit of 1,024 exists for programs that use select().
void allow_many_connections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

server_flags parse_flags(const char* description, int argc, char** argv,
                         std::initializer_list<extra_flag> extras) {
  server_flags flags;
  CLI::App app(description);
  app.add_option("--host", flags.host, "The IPv4 or IPv6 address to bind")->capture_default_str();
  app.add_option("--port", flags.port, "The port to bind; 0 picks a free one")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
  add_runtime_flags(app, flags.runtime);
  app.add_option("--max-connections", flags.serving.max_connections, "Connections served at once")
      ->check(CLI::Range(1, 1'000'000'000))
      ->capture_default_str();
  app.add_option_function<double>(
         "--drain",
         [&](double seconds) { flags.serving.drain = std::chrono::duration<double>(seconds); },
         "Seconds that open connections get after SIGTERM or SIGINT; 1 by default")
      ->check(CLI::Range(0.0, 86400.0));
  parse(app, argc, argv, extras);
  return flags;
}

ringlet::runtime_options parse_runtime_flags(const char* description, int argc, char** argv,
                                             std::span<const extra_flag> extras) {
  ringlet::runtime_options runtime;
  CLI::App app(description);
  add_runtime_flags(app, runtime);
  parse(app, argc, argv, extras);
  return runtime;
}

ringlet::net::tcp_listener listen(const server_flags& flags) {
  allow_many_connections();
  const auto address = ringlet::net::endpoint::parse(flags.host, flags.port);
  if (!address) throw std::system_error(address.error(), "--host");
  auto listener = ringlet::net::tcp_listener::bind(*address);
  if (!listener)
    throw std::system_error(listener.error(), "cannot listen on " + address->to_string());

  fmt::print("listening on {}\n", listener->local_endpoint().to_string());
  std::fflush(stdout);
  return std::move(*listener);
}

}  // namespace examples
