"""The time that each operation of the concurrency toolkit takes."""
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..contenders import RINGLET, TASK_PEERS, TBB_TOOLKIT, TOKIO_TOOLKIT, Contender
from ..report import Column, Report
from ..settings import Settings
from ..targets import best_rival, growth_at_most, speedup_at_least
from ..workloads import Workload, figure_by_threads, threads_title


@dataclass(frozen=True)
class Case:
    workload: Workload
    speedup: float  # How many times as fast as the best peer ringlet must be.


@dataclass(frozen=True)
class Suite:
    name: str
    operation: str
    peers: Sequence[Contender]
    cases: Sequence[Case]
    second_thread_limit: float | None = None  # How many times slower it may make ringlet.

    def narrowed_to(self, case: Case) -> "Suite":
        return replace(self, cases=[case])


# The counts aim at a tenth of a second a run for the fastest peer. They are lower where the slowest
# would then take too long.
SUITES = (
    Suite("tasks", "task, yield, item, round trip or timeout", TASK_PEERS,
          [Case(Workload("spawn-bulk", 1_000_000), 2),
           Case(Workload("spawn-one", 600_000), 2),
           Case(Workload("yield", 2_000_000), 2),
           Case(Workload("channel-1-1", 3_000_000), 2),
           Case(Workload("channel-4-4", 2_000_000), 2),
           Case(Workload("ping-pong", 400_000), 2),
           Case(Workload("timeout", 500_000), 2)],
          second_thread_limit=1.5),
    Suite("mutex", "turn with the lock", TASK_PEERS,
          [Case(Workload("mutex-free", 6_000_000), 1),
           Case(Workload("mutex-contended", 3_000_000), 1),
           Case(Workload("mutex-held", 400_000), 1)]),
    Suite("fork-join", "task or iteration", [TBB_TOOLKIT],
          [Case(Workload("skynet", 10_000_000), 4.8),
           Case(Workload("nqueens", 12), 1.15),
           Case(Workload("for-even", 24_000_000), 1),
           Case(Workload("for-uneven", 2_000_000), 1)]),
    Suite("blocking", "job that goes to the blocking pool and back", [TOKIO_TOOLKIT],
          [Case(Workload("blocking-1", 5_000, spare_cores=1), 1),
           Case(Workload("blocking-64", 40_000, spare_cores=1), 1)]),
)


def run(settings: Settings, suite: Suite) -> Report:
    columns, targets = [], []
    for case in suite.cases:
        name = case.workload.name
        times = figure_by_threads(settings, case.workload, suite.peers, "ns_per_op")
        for threads, time in times.items():
            title = f"{name}, {threads_title(threads)}"
            columns.append(Column(title, time, "ns", best_rival(time, RINGLET, suite.peers),
                                  as_speedup=True))
            targets.append(speedup_at_least(f"{title}, ringlet at least {case.speedup}x the best "
                                            "peer", time, RINGLET, suite.peers, case.speedup))
        if (limit := suite.second_thread_limit) and times.keys() >= {1, 2}:
            targets.append(growth_at_most(f"{name}, a second thread makes ringlet at most {limit}x "
                                          "slower", times[1], times[2], RINGLET, limit))
    return Report(_caption(suite), columns, targets, transposed=True)


def _caption(suite: Suite) -> str:
    has_spare = any(case.workload.spare_cores for case in suite.cases)
    spare = ", and one more if the machine has it," if has_spare else ""
    return (f"Speed relative to the row's fastest peer, and the time per {suite.operation}; a "
            f"higher ratio is better. Each process has a core per worker thread{spare} and reports "
            "its best of three runs after a warm-up.")
