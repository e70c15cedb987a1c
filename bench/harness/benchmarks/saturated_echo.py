"""Latency of connections whose only worker always has forked tasks to run."""
from pathlib import Path

from ..contenders import BUSY_ECHO_SERVERS, Contender
from ..generators import run_load
from ..placement import Placement, pinned
from ..processes import BenchError, Figures
from ..report import Column, Report
from ..samples import Samples
from ..servers import serving
from ..settings import Settings
from ..targets import figure_at_most

# The load alone keeps a server busy for a few percent of the time. The margin allows for other
# processes on its core.
_LEAST_BUSY_SHARE = 0.25


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    rounds = [{server.name: _measure(settings.build, server, placement) for server in order}
              for order in settings.schedule(BUSY_ECHO_SERVERS)]
    p99 = Samples.of(rounds, "p99_us")
    return Report(
        "Latency of 16 connections that together send 1,000 messages/s, while an endless when_all "
        f"tree saturates the only worker; lower is better. {placement.description}",
        [Column("Median", Samples.of(rounds, "p50_us"), "µs"), Column("p99", p99, "µs")],
        [figure_at_most(f"{server.name}, p99 under 2 ms", p99, server, 2000, "µs")
         for server in BUSY_ECHO_SERVERS])


def _measure(build: Path, contender: Contender, placement: Placement) -> Figures:
    with serving(build, contender, placement) as server:
        figures = run_load(build, server, "--conns 16 --rate 1000", warmup=0.2, seconds=2)
    if figures["server_busy"] < _LEAST_BUSY_SHARE:
        raise BenchError(f"{contender.name} was not saturated: it ran for only "
                         f"{figures['server_busy']:.0%} of the time")
    return figures
