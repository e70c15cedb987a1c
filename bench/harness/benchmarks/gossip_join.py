"""How soon the members of a new cluster know each other, and what they cost at rest."""
import time
from pathlib import Path

from ..clusters import Cluster, started
from ..contenders import GOSSIP_PEERS, MEMBERLIST, RINGLET_GOSSIP, Contender
from ..processes import Figures, cpu_ns
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import figure_at_most, speedup_at_least

_IDLE_SECONDS = 4
_STARTING = "Members start at random moments within a second, in one process, and join the first."


def run(settings: Settings) -> Report:
    columns, targets = [], []
    for size in (128, 256):
        rounds = [{peer.name: _convergence(settings.build, peer, size) for peer in order}
                  for order in settings.schedule(GOSSIP_PEERS)]
        after_last = Samples.of(rounds, "after_last_ms")
        columns += [
            Column(f"{size}, from the last join", after_last, "ms", MEMBERLIST, as_speedup=True),
            Column(f"{size}, from the first start", Samples.of(rounds, "after_first_ms"), "ms",
                   MEMBERLIST, as_speedup=True)]
        targets.append(speedup_at_least(f"{size} members all see all 2x sooner after the last join",
                                        after_last, RINGLET_GOSSIP, [MEMBERLIST], 2))
    return Report(f"Time until all see all; a higher ratio is better. {_STARTING}",
                  columns, targets, transposed=True)


def run_scale(settings: Settings) -> Report:
    rounds = [{peer.name: _convergence(settings.build, peer, 512) for peer in order}
              for order in settings.schedule([RINGLET_GOSSIP])]
    total = Samples.of(rounds, "after_first_ms")
    return Report(f"Time until all of 512 see all, and the CPU used until then. {_STARTING}",
                  [Column("From the first start", total, "ms"),
                   Column("CPU", Samples.of(rounds, "cpu_ms"), "ms")],
                  [figure_at_most("512 members converge within 30 s", total, RINGLET_GOSSIP,
                                  30_000, "ms")])


def run_idle(settings: Settings) -> Report:
    cpu = Samples([{peer.name: _idle_cpu(settings.build, peer) for peer in order}
                   for order in settings.schedule(GOSSIP_PEERS)])
    return Report("CPU for each of 128 members in one process, once gossip has drained and only "
                  "probes are left; a higher ratio is better.",
                  [Column("Per member", cpu, "µs/s", MEMBERLIST, as_speedup=True)],
                  [speedup_at_least("2x less idle CPU", cpu, RINGLET_GOSSIP, [MEMBERLIST], 2)])


def _convergence(build: Path, peer: Contender, size: int) -> Figures:
    with started(build, peer, size) as cluster:
        converged = cluster.when_all_see_all()
        first, last = _first_and_last_start(cluster)
        return {"after_first_ms": converged - first,
                "after_last_ms": max(converged - last, 1),  # The clock's resolution.
                "cpu_ms": cpu_ns(cluster.process.pid) / 1e6}


def _first_and_last_start(cluster: Cluster) -> tuple[float, float]:
    times = [event["ms"] for event in cluster.events if event["event"] == "ready"]
    return min(times), max(times)


def _idle_cpu(build: Path, peer: Contender) -> float:
    with started(build, peer, 128) as cluster:
        cluster.when_all_report("join")
        cluster.await_quiet()
        before, began = cpu_ns(cluster.process.pid), time.monotonic()
        time.sleep(_IDLE_SECONDS)
        used = cpu_ns(cluster.process.pid) - before
        return used / 1000 / (time.monotonic() - began) / cluster.size
