"""Gossip in the simulator: under loss, and at a size that one machine cannot run for real."""
from dataclasses import replace

from ..contenders import RINGLET, Contender
from ..placement import usable_cores
from ..processes import read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import figure_at_most

_PROGRAM = Contender(RINGLET.name, "bench/ringlet/gossip-simulation", "{workload} {members} {seed}")


def run(settings: Settings) -> Report:
    deaths = _by_seed(settings, "lossy-hour", 128, "false_deaths")
    worst = Samples(sorted(deaths.rounds, key=lambda figures: figures[RINGLET.name])[-1:])
    converged = _by_seed(replace(settings, rounds=1), "converge", 2_000, "converged_s")
    return Report("Simulated clusters. An hour runs once for each round, with another seed, and "
                  "the worst counts; each member's report of a failure is one. The large cluster "
                  "runs once: its members start within a second, and join the first.",
                  [Column("False deaths: 128 members, an hour at 10% loss", worst, "reports"),
                   Column("2,000 members all see all, in simulated time", converged, "s")],
                  [figure_at_most("No false deaths", worst, RINGLET, 0, "reports"),
                   figure_at_most("2,000 members converge, given ten minutes", converged, RINGLET,
                                  600, "s")],
                  transposed=True)


def _by_seed(settings: Settings, workload: str, members: int, figure: str) -> Samples:
    def measure(seed: int) -> float:
        command = _PROGRAM.command(settings.build, workload=workload, members=members, seed=seed)
        with spawn(command, usable_cores()) as process:
            return read_figures(process, f"{workload} with seed {seed}")[figure]

    return Samples([{program.name: measure(seed) for program in order}
                    for seed, order in enumerate(settings.schedule([_PROGRAM]), start=1)])
