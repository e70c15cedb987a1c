#include "options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

namespace loadgen {
namespace {

void add_workload(CLI::App& app, options& chosen) {
  app.add_option("--port", chosen.port, "The server's port on 127.0.0.1")
      ->required()
      ->check(CLI::Range(1, 65535));
  app.option_defaults()->always_capture_default();
  app.add_option("--conns", chosen.conns, "Connections")->check(CLI::Range(1, 60000));
  app.add_option("--size", chosen.size, "Bytes per message")->check(CLI::Range(1, 1 << 26));
  app.add_option("--depth", chosen.depth, "Messages in flight per connection, written together")
      ->check(CLI::Range(1, 1024));
  app.add_option("--seconds", chosen.seconds, "Length of the measurement")
      ->check(CLI::Range(0.01, 3600.0));
  app.add_option("--warmup", chosen.warmup, "Seconds of unmeasured load before it")
      ->check(CLI::Range(0.0, 3600.0));
  app.add_option("--timeout", chosen.timeout, "Seconds to wait for a connection or a final reply")
      ->check(CLI::Range(0.01, 3600.0));
  app.option_defaults()->always_capture_default(false);
  app.add_option("--http", chosen.http, "Instead of echoes, GET this path over HTTP/1.1")
      ->excludes("--size");
  app.add_option("--redis", chosen.redis, "Instead of echoes, GET or SET random keys of 100,000")
      ->check(CLI::IsMember({"GET", "SET"}))
      ->excludes("--size", "--http");
  app.add_option("--pid", chosen.pid, "Also report this server process's CPU time and memory")
      ->check(CLI::Range(1, 1 << 22));
  app.add_flag("--sleep", chosen.sleep, "Block when idle instead of spinning, to share a core");
  app.add_flag("--pause", chosen.pause, "Once connected, stop until SIGCONT");
}

void add_modes(CLI::App& app, options& chosen) {
  app.option_defaults()->group("Modes (by default each reply triggers the next message)");
  auto* rate = app.add_option("--rate", chosen.rate,
                              "Open loop at this many messages/s in total; latency counts from "
                              "the time a message was due")
                   ->check(CLI::Range(1.0, 1e8));
  auto* churn =
      app.add_flag("--churn", chosen.churn, "Connect, echo once, close; --conns at a time")
          ->excludes(rate);
  app.add_flag("--idle", chosen.idle,
               "Echo once on each connection, hold them, and report how much a freshly started "
               "server grew")
      ->excludes(rate, churn)
      ->needs("--pid");
}

void validate(const options& chosen) {
  if (chosen.depth != 1 && (chosen.open_loop() || chosen.churn || chosen.idle))
    throw CLI::ValidationError("--depth applies to the closed loop only");
  // CLI::Range lets NaN through.
  if (std::isnan(chosen.seconds + chosen.warmup + chosen.timeout + chosen.rate))
    throw CLI::ValidationError("times and rates must be numbers");
}

}  // namespace

std::variant<options, early_exit> parse_options(int argc, char** argv) {
  options chosen;
  CLI::App app("Loads an echo, HTTP or Redis server, verifies the replies and prints JSON.");
  add_workload(app, chosen);
  add_modes(app, chosen);
  try {
    app.parse(argc, argv);
    validate(chosen);
  } catch (const CLI::Success& help) {
    return early_exit{app.exit(help)};
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "loadgen: {} (see --help)\n", error.what());
    return early_exit{2};
  }
  return chosen;
}

}  // namespace loadgen
