"""Running the programs that measure a named workload themselves."""
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from .contenders import RINGLET_OPERATIONS, RINGLET_TOOLKITS, Contender
from .placement import usable_cores
from .processes import Figures, read_figures, spawn
from .samples import Samples
from .settings import Settings

THREAD_COUNTS = (1, 2)


@dataclass(frozen=True)
class Workload:
    name: str
    count: int
    spare_cores: int = 0  # Beyond one for each worker, for threads of another kind.


def threads_title(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def figure_by_threads(settings: Settings, workload: Workload, peers: Sequence[Contender],
                      figure: str) -> dict[int, Samples]:
    """Every round covers every thread count, so that those can be compared with each other too."""
    rounds: dict[int, list[dict[str, Figures]]] = {
        threads: [] for threads in settings.workload_threads}
    for order in settings.schedule((*RINGLET_TOOLKITS, *peers)):
        for threads, results in rounds.items():
            results.append({program.name: _run(settings.build, program, workload, threads)
                            for program in order})
    return {threads: Samples.of(results, figure) for threads, results in rounds.items()}


def time_on_one_thread(settings: Settings, workload: Workload,
                       programs: Sequence[Contender]) -> Samples:
    rounds = [{program.name: _run(settings.build, program, workload, 1) for program in order}
              for order in settings.schedule(programs)]
    return Samples.of(rounds, "ns_per_op")


def costs(settings: Settings, runs: Sequence[tuple[Workload, int]], peers: Sequence[Contender],
          site: Path) -> list[list[dict[str, Figures]]]:
    """The rounds of each workload on so many threads, in both modes and on both drivers."""
    rounds: list[list[dict[str, Figures]]] = [[] for _ in runs]
    with chdir(site):
        for order in settings.schedule((*RINGLET_OPERATIONS, *peers)):
            for (workload, threads), results in zip(runs, rounds):
                results.append({program.name: _run(settings.build, program, workload, threads)
                                for program in order})
    return rounds


def _run(build: Path, program: Contender, workload: Workload, threads: int) -> Figures:
    command = program.command(build, workload=workload.name, threads=threads, count=workload.count)
    cores = min(threads, max(THREAD_COUNTS)) + workload.spare_cores
    with spawn(command, usable_cores()[:cores]) as process:
        return read_figures(process,
                            f"{program.name}'s {workload.name} on {threads_title(threads)}")
