"""Whether cost and memory grow faster than the job, and what too many workers cost."""
import resource
from collections.abc import Sequence
from dataclasses import dataclass

from ..contenders import RINGLET, TBB_TOOLKIT, Contender
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..sites import temporary_site
from ..targets import growth_at_most
from ..workloads import Workload, costs
from .operations import FLOOR, PEER, cost_column, level_with_peer

# Ten times the job fits fewer caches. What is quadratic would cost ten times as much per unit.
_MOST_GROWTH = 2.5

# Both ends take a descriptor, and one of them a port.
_MOST_CONNECTIONS = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] // 2 - 32, 25_000)


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    count: int  # The larger size.
    others: Sequence[Contender] = ()
    grows_workers: bool = False  # From 2 to 16 on two cores, in place of the size.

    def steps(self) -> dict[str, tuple[Workload, int]]:
        if self.grows_workers:
            return {f"{threads} workers": (Workload(self.name, self.count), threads)
                    for threads in (2, 16)}
        return {f"{count:,} {self.unit}": (Workload(self.name, count), 1)
                for count in (self.count // 10, self.count)}


ROWS = (
    Row("timers-fired", "timers", 100_000, PEER),
    Row("timers-cancelled", "timers", 100_000, PEER),
    Row("group", "members", 1_000_000, PEER),
    Row("group-woken", "members", 1_000_000, PEER),
    Row("group-cancelled", "members", 1_000_000, PEER),
    Row("when-all", "children", 1_000_000, PEER),
    Row("semaphore-waiters", "tasks", 370_000, PEER),
    Row("channel-waiters", "tasks", 370_000, PEER),
    Row("watch-waiters", "tasks", 370_000, PEER),
    Row("broadcast-waiters", "tasks", 370_000, PEER),
    Row("nested-calls", "levels", 970_000),
    Row("nested-timeouts", "levels", 97_000),
    Row("dump", "tasks", 130_000),
    Row("transfer", "KiB", 1 << 20, PEER),
    Row("byte-stream", "sends", 70_000, PEER),
    Row("long-line", "pieces", 190_000, PEER),
    Row("connections", "connections", _MOST_CONNECTIONS, PEER),
    Row("http-chunks", "chunks", 970_000),
    Row("http-routes", "routes", 3_700, FLOOR),
    Row("gossip-keys", "keys", 97_000),
    Row("gossip-topic", "messages", 47_000),
    Row("fib", "", 2_178_309, [TBB_TOOLKIT], grows_workers=True),
    Row("spawners", "", 53 * 53 * 290, PEER, grows_workers=True),
    Row("pipelines", "", 53 * 37_000, PEER, grows_workers=True),
    Row("echoes", "", 53 * 370, PEER, grows_workers=True),
)


def run(settings: Settings, rows: Sequence[Row] = ROWS) -> Report:
    columns, targets = [], []
    with temporary_site() as site:
        for row in rows:
            steps = row.steps()
            rounds = costs(settings, list(steps.values()), row.others, site)
            usual, large = (Samples.of(each, "cpu_ns_per_op") for each in rounds)
            columns += [cost_column(f"{row.name}: {step}", cpu, row.others)
                        for step, cpu in zip(steps, (usual, large))]
            columns.append(Column("  peak memory", Samples.of(rounds[-1], "peak_kib"), "KiB"))
            targets.append(growth_at_most(f"{row.name}, a unit costs at most {_MOST_GROWTH}x as "
                                          "much", usual, large, RINGLET, _MOST_GROWTH))
            targets += level_with_peer(row.name, large, row.others)
    return Report("CPU time for each unit of a job and of one ten times its size, on one worker, "
                  "relative to the peer or the floor; lower is better. Peak memory is that of the "
                  "whole process in the larger job. The last rows keep the job, and put 2 and then "
                  "16 workers on two cores; fib's unit is 1 of its result, or 3.2 tasks.",
                  columns, targets, transposed=True)
