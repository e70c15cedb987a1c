"""How soon data reaches every member of a real cluster."""
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..clusters import Cluster, Event, TimedOut, started
from ..contenders import GOSSIP_PEERS, MEMBERLIST, RINGLET_GOSSIP, Contender
from ..processes import Figures, cpu_ns
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import figure_at_most, ratio_at_most, speedup_at_least

_SIZE = 128
_SINGLES = 7
_BURST = 1_000
_PATIENCE_SECONDS = 60


def run_broadcast(settings: Settings) -> Report:
    rounds = [{peer.name: _broadcasts(settings.build, peer) for peer in order}
              for order in settings.schedule(GOSSIP_PEERS)]
    first, one, copies, burst, cpu = (
        Samples.of(rounds, figure) for figure in ("first", "one", "copies", "burst", "cpu"))
    rivals = [MEMBERLIST]
    return Report(
        f"Broadcasts of 64 bytes from random members among {_SIZE}, in one process. memberlist "
        "relays them as Serf does, and its burst counts as done at 99% of the deliveries; "
        "ringlet's needs all. A higher ratio is better.",
        [Column("The first one reaches all", first, "ms", MEMBERLIST, as_speedup=True),
         Column("A later one reaches all", one, "ms", MEMBERLIST, as_speedup=True),
         Column("Copies of it for each member", copies, "copies", MEMBERLIST, as_speedup=True),
         Column(f"A burst of {_BURST:,}", burst, "ms", MEMBERLIST, as_speedup=True),
         Column("CPU for that burst", cpu, "ms", MEMBERLIST, as_speedup=True)],
        [speedup_at_least("One broadcast reaches all 10x sooner", one, RINGLET_GOSSIP, rivals, 10),
         figure_at_most("At most 2 copies for each member", copies, RINGLET_GOSSIP, 2, "copies"),
         speedup_at_least("A burst is delivered 10x sooner", burst, RINGLET_GOSSIP, rivals, 10),
         ratio_at_most("On a fifth of the CPU", cpu, RINGLET_GOSSIP, rivals, 0.2)],
        transposed=True)


def run_state(settings: Settings) -> Report:
    rounds = [{peer.name: _keys_and_sums(settings.build, peer) for peer in order}
              for order in settings.schedule([RINGLET_GOSSIP])]
    key, total = Samples.of(rounds, "key"), Samples.of(rounds, "sum")
    return Report(
        f"Among {_SIZE} members in one process. For the sum, one member's value changes by as much "
        "as all the others have together, and the estimates are read ten times a second.",
        [Column("A changed key is seen by all", key, "ms"),
         Column("Every estimate of a sum is within 1e-3", total, "ms")],
        [figure_at_most("A key within 1 s", key, RINGLET_GOSSIP, 1000, "ms"),
         figure_at_most("The sum within 3 s", total, RINGLET_GOSSIP, 3000, "ms")],
        transposed=True)


@contextmanager
def _quiet_cluster(build: Path, peer: Contender) -> Iterator[Cluster]:
    with started(build, replace(peer, arguments=peer.arguments + " -tally=true"), _SIZE) as cluster:
        cluster.when_all_report("join")
        cluster.await_quiet()
        yield cluster


def _broadcasts(build: Path, peer: Contender) -> Figures:
    with _quiet_cluster(build, peer) as cluster:
        first = _spread(cluster, "broadcast", 1)
        time.sleep(2)  # memberlist goes on sending copies after the last member has one.
        before = _stats(cluster)["broadcast_copies"]
        singles = [_spread(cluster, "broadcast", 1) for _ in range(_SINGLES)]
        time.sleep(2)
        copies = (_stats(cluster)["broadcast_copies"] - before) / _SINGLES / _SIZE
        cpu_before = cpu_ns(cluster.process.pid)
        burst = _spread(cluster, "broadcast", _BURST, 0.99 if peer.name == MEMBERLIST.name else 1)
        return {"first": first, "one": statistics.median(singles), "copies": copies, "burst": burst,
                "cpu": (cpu_ns(cluster.process.pid) - cpu_before) / 1e6}


def _keys_and_sums(build: Path, peer: Contender) -> Figures:
    with _quiet_cluster(build, peer) as cluster:
        key = statistics.median(_spread(cluster, "set", 1) for _ in range(_SINGLES))
        cluster.tell(*(f"@{member} value {member}" for member in range(_SIZE)))
        total = sum(range(_SIZE))
        _when_sum_is(cluster, total)
        time.sleep(2)
        began_us = cluster.ask(f"@0 value {total}")["began_us"]
        return {"key": key, "sum": _when_sum_is(cluster, 2 * total) - began_us / 1000}


def _stats(cluster: Cluster) -> Event:
    return cluster.ask("stats", "stats")


def _spread(cluster: Cluster, verb: str, messages: int, share: float = 1) -> float:
    """Milliseconds until that share of the deliveries has been made."""
    wanted = _stats(cluster)["arrivals"] + share * messages * (_SIZE - 1)
    earlier = len(cluster.events)
    cluster.tell(*(f"@{random.randrange(_SIZE)} {verb} {random.randbytes(32).hex()}"
                   for _ in range(messages)))
    began_us = next(cluster.follow("ok", f"take '{verb}'", skip=earlier))["began_us"]
    for _ in _patiently(cluster, f"deliver '{verb}'"):
        if (stats := _stats(cluster))["arrivals"] >= wanted:
            break
    return float(stats["last_arrival_us"] - began_us) / 1000


def _when_sum_is(cluster: Cluster, truth: float) -> float:
    for _ in _patiently(cluster, "find the sum"):
        seen = cluster.ask("estimates", "estimates")
        if max(abs(seen[end] - truth) for end in ("lowest", "highest")) < 1e-3 * truth:
            break
    return float(seen["ms"])


def _patiently(cluster: Cluster, goal: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.01)
    raise TimedOut(f"{cluster.contender.name} did not {goal} within {_PATIENCE_SECONDS} s")
