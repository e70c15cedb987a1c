"""How soon a whole cluster knows that a member is gone."""
import signal
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..clusters import Cluster, Event, now_ms, started
from ..contenders import GOSSIP_PEERS, MEMBERLIST, RINGLET_GOSSIP
from ..processes import BenchError, Figures
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import speedup_at_least

_SURVIVORS = 127


def run_crash(settings: Settings) -> Report:
    return _compare(settings, signal.SIGKILL, "its ports refuse",
                    "A killed process is known to all 4x sooner", 4)


def run_silence(settings: Settings) -> Report:
    return _compare(settings, signal.SIGSTOP, "its ports stay open, and nothing answers",
                    "A silent host is known to all no later", 1)


def _compare(settings: Settings, blow: signal.Signals, effect: str, claim: str,
             speedup: float) -> Report:
    # Chance decides when a victim is first probed, so this takes more trials than there are rounds.
    trials = 2 * settings.rounds - 1
    rounds = []
    with ExitStack() as stack:
        clusters = []
        for order in replace(settings, rounds=1).schedule(GOSSIP_PEERS):
            for peer in order:
                clusters.append(stack.enter_context(started(settings.build, peer, _SURVIVORS)))
                clusters[-1].when_all_report("join")
        if clusters:
            rounds = [_lose_a_member(settings.build, clusters, blow) for _ in range(trials)]
    time = Samples(rounds)
    return Report(f"One of {_SURVIVORS + 1} members has a process of its own, which gets "
                  f"{blow.name}: {effect}. Time until all the others have reported it, as the "
                  f"median of {trials} such members in turn; a higher ratio is better.",
                  [Column("Known to all", time, "ms", MEMBERLIST, as_speedup=True)],
                  [speedup_at_least(claim, time, RINGLET_GOSSIP, [MEMBERLIST], speedup)])


def _lose_a_member(build: Path, clusters: list[Cluster], blow: signal.Signals) -> Figures:
    """In all clusters at once: they mostly wait for timers, and hardly disturb each other."""
    with ExitStack() as stack:
        victims = [stack.enter_context(started(build, cluster.contender, 1, joining=cluster))
                   for cluster in clusters]
        for cluster, victim in zip(clusters, victims):
            _when_all_report(cluster, "join", victim)
        for cluster in clusters:
            cluster.await_quiet()
        struck = now_ms()
        for victim in victims:
            victim.process.send_signal(blow)
        times = {cluster.contender.name: _when_all_report(cluster, "leave", victim) - struck
                 for cluster, victim in zip(clusters, victims)}
    if min(times.values()) < 0:
        raise BenchError("a member was taken for dead while it was alive")
    return times


def _when_all_report(cluster: Cluster, kind: str, victim: Cluster) -> float:
    def is_about_victim(event: Event) -> bool:
        return bool(event["subject"] == victim.name)

    return cluster.when_all_report(kind, is_about_victim)
