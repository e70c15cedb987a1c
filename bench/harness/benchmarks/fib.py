"""The cost of forking and joining a task."""
from pathlib import Path

from ..contenders import FIB_PROGRAMS, RINGLET, TBB, Contender
from ..placement import usable_cores
from ..processes import BenchError, read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import ratio_at_least

_N = 35


def run(settings: Settings) -> Report:
    columns, targets = [], []
    for title, threads in (("1 thread", 1), ("2 threads", 2)):
        time = Samples([
            {program.name: _ns_per_task(settings.build, program, threads) for program in order}
            for order in settings.schedule(FIB_PROGRAMS)])
        columns.append(Column(title, time, "ns", TBB, as_speedup=True))
        targets.append(ratio_at_least(f"{title}, ringlet at least 10.4x as fast as oneTBB",
                                      time, TBB, RINGLET, 10.4))
    return Report(f"Speed on fib({_N}) where every call is a task, relative to oneTBB's "
                  "task_group, and the time per task; a higher ratio is better. Each process has a "
                  "core per thread and reports its best of five repetitions.", columns, targets)


def _ns_per_task(build: Path, program: Contender, threads: int) -> float:
    with spawn(program.command(build, n=_N, threads=threads), usable_cores()[:threads]) as process:
        figures = read_figures(process, f"{program.name}'s fib")
    if figures["result"] != _fibonacci(_N):
        raise BenchError(f"{program.name} says fib({_N}) is {figures['result']}, "
                         f"not {_fibonacci(_N)}")
    return figures["ns_per_task"]


def _fibonacci(n: int) -> int:
    current, following = 0, 1
    for _ in range(n):
        current, following = following, current + following
    return current
