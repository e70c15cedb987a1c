"""Latency of connections whose only worker always has forked tasks to run."""
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..contenders import BUSY_ECHO_SERVERS, RINGLET_HTTP_SERVERS, Contender
from ..generators import run_load
from ..placement import Placement, pinned
from ..processes import BenchError, Figures
from ..report import Column, Report
from ..samples import Samples
from ..servers import HOST, serving
from ..settings import Settings
from ..sites import on_a_site, request_for
from ..targets import figure_at_most

# The load alone keeps a server busy for a few percent of the time. The margin allows for other
# processes on its core.
_LEAST_BUSY_SHARE = 0.25


@dataclass(frozen=True)
class _Case:
    messages: str
    work: str
    flags: str = ""
    starter: bytes = b""  # What another connection sends to set the work going.


def run_echo(settings: Settings) -> Report:
    return _run(settings, BUSY_ECHO_SERVERS, _Case("messages", "an endless when_all tree"))


def run_http(settings: Settings) -> Report:
    # Several in a row, so that the work outlasts the measurement on any machine.
    case = _Case("requests for `/`", "`GET /fib/45`", "--http /", request_for("/fib/45") * 16)
    with on_a_site(RINGLET_HTTP_SERVERS) as servers:
        return _run(settings, servers, case)


def _run(settings: Settings, servers: Sequence[Contender], case: _Case) -> Report:
    placement = pinned(threads=1)
    rounds = [{server.name: _measure(settings.build, server, placement, case) for server in order}
              for order in settings.schedule(servers)]
    p99 = Samples.of(rounds, "p99_us")
    return Report(
        f"Latency of 16 connections that together send 1,000 {case.messages} a second, while "
        f"{case.work} saturates the only worker; lower is better. {placement.description}",
        [Column("Median", Samples.of(rounds, "p50_us"), "µs"), Column("p99", p99, "µs")],
        [figure_at_most(f"{server.name}, p99 under 2 ms", p99, server, 2000, "µs")
         for server in servers])


def _measure(build: Path, contender: Contender, placement: Placement, case: _Case) -> Figures:
    with (serving(build, contender, placement) as server,
          socket.create_connection((HOST, server.port)) as other):
        other.sendall(case.starter)
        figures = run_load(build, server, f"--conns 16 --rate 1000 {case.flags}",
                           warmup=0.2, seconds=2)
    if figures["server_busy"] < _LEAST_BUSY_SHARE:
        raise BenchError(f"{contender.name} was not saturated: it ran for only "
                         f"{figures['server_busy']:.0%} of the time")
    return figures
