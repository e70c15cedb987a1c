"""Latency of ordinary connections while another keeps a worker computing."""
from pathlib import Path

from ..contenders import SLOW_ECHO_SERVERS, Contender
from ..generators import connected, run_load
from ..placement import Placement, unpinned
from ..processes import BenchError, Figures
from ..report import Column, Report
from ..samples import Samples
from ..servers import serving
from ..settings import Settings
from ..targets import figure_at_most

_ORDINARY_LOAD = "--conns 16 --rate 1000"
_SLOW_LOAD = "--conns 1 --size 1"  # The server computes before it echoes a one-byte message.
_HANDLER_US = 20_000
_WARMUP_SECONDS = 0.2
_SECONDS = 2


def run(settings: Settings) -> Report:
    placement = unpinned(threads=2)
    rounds = [{server.name: _measure(settings.build, server, placement) for server in order}
              for order in settings.schedule(SLOW_ECHO_SERVERS)]
    median = Samples.of(rounds, "p50_us")
    return Report(
        "Latency of 16 connections that together send 1,000 messages/s, while one more keeps a "
        "worker in 20 ms handlers back to back, and without it (calm); lower is better. "
        f"{placement.description}",
        [Column("Median", median, "µs"),
         Column("p99", Samples.of(rounds, "p99_us"), "µs"),
         Column("Median, calm", Samples.of(rounds, "calm_p50_us"), "µs"),
         Column("p99, calm", Samples.of(rounds, "calm_p99_us"), "µs")],
        [figure_at_most(f"{server.name}, median under 1 ms", median, server, 1000, "µs")
         for server in SLOW_ECHO_SERVERS])


def _measure(build: Path, contender: Contender, placement: Placement) -> Figures:
    with serving(build, contender, placement) as server:
        calm = run_load(build, server, _ORDINARY_LOAD, _WARMUP_SECONDS, _SECONDS)
        # Connecting first spreads the ordinary connections over both workers, as in a server
        # that was running before the slow request came. The slow load outlasts theirs.
        with (connected(build, server, _ORDINARY_LOAD, _WARMUP_SECONDS, _SECONDS) as ordinary,
              connected(build, server, _SLOW_LOAD, 0, _SECONDS + 2 * _WARMUP_SECONDS) as slow):
            slow.resume()
            disturbed = ordinary.figures()
            if slow.figures()["p50_us"] < 0.9 * _HANDLER_US:
                raise BenchError(f"{contender.name} answered the slow connection too quickly")
    return disturbed | {f"calm_{key}": value for key, value in calm.items()}
