"""What a task costs while it waits."""
from ..contenders import RINGLET, TASK_PEERS, TOKIO
from ..report import Column, Report
from ..settings import Settings
from ..targets import figure_at_most
from ..workloads import Workload, figure_by_threads, threads_title

_WORKLOAD = Workload("parked", 1_000_000)


def run(settings: Settings) -> Report:
    sizes = figure_by_threads(settings, _WORKLOAD, TASK_PEERS, "bytes_per_task")
    return Report(
        f"Growth in a fresh process's resident memory, for each of {_WORKLOAD.count:,} tasks that "
        "wait for one event, relative to Tokio; lower is better.",
        [Column(threads_title(threads), size, "B", TOKIO) for threads, size in sizes.items()],
        [figure_at_most(f"{threads_title(threads)}, ringlet at most 192 B per task",
                        size, RINGLET, 192, "B") for threads, size in sizes.items()])
