"""Gossip in the simulator: under loss, and at a size that one machine cannot run for real."""
from dataclasses import replace

from ..contenders import RINGLET, Contender
from ..placement import usable_cores
from ..processes import Figures, read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import figure_at_most, growth_at_most

_PROGRAM = Contender(RINGLET.name, "bench/ringlet/gossip-simulation", "{workload} {members} {seed}")


def run(settings: Settings) -> Report:
    deaths = Samples.of(_by_seed(settings, "lossy-hour", 128), "false_deaths")
    worst = Samples(sorted(deaths.rounds, key=lambda figures: figures[RINGLET.name])[-1:])
    once = replace(settings, rounds=1)
    converged = Samples.of(_by_seed(once, "converge", 2_000), "converged_s")
    broadcast, state = _by_seed(once, "broadcast", 1_000), _by_seed(once, "state", 128)
    wrong = Samples.of(broadcast, "wrong")
    few, many = Samples.of(state, "few"), Samples.of(state, "many")
    return Report("Simulated clusters, whose members start within a second and join the first. An "
                  "hour runs once for each round, with another seed, and the worst counts; each "
                  "member's report of a failure is one. The others run once. The 100 broadcasts "
                  "among 1,000 members meet 20% loss, and a member goes down after each.",
                  [Column("False deaths: 128 members, an hour at 10% loss", worst, "reports"),
                   Column("2,000 members all see all, in simulated time", converged, "s"),
                   Column("Broadcasts that a survivor missed or got twice", wrong, "messages"),
                   Column("All have all, after the last", Samples.of(broadcast, "ms"), "ms"),
                   Column("All traffic of one of 128 at rest, with a key each", few, "B/s"),
                   Column("The same with 100 keys each", many, "B/s")],
                  [figure_at_most("No false deaths", worst, RINGLET, 0, "reports"),
                   figure_at_most("2,000 members converge, given ten minutes", converged, RINGLET,
                                  600, "s"),
                   figure_at_most("Every survivor gets every message once", wrong, RINGLET, 0,
                                  "wrong"),
                   growth_at_most("Traffic at rest does not grow with the state", few, many,
                                  RINGLET, 1.05)],
                  transposed=True)


def _by_seed(settings: Settings, workload: str, members: int) -> list[dict[str, Figures]]:
    def measure(seed: int) -> Figures:
        command = _PROGRAM.command(settings.build, workload=workload, members=members, seed=seed)
        with spawn(command, usable_cores()) as process:
            return read_figures(process, f"{workload} with seed {seed}")

    return [{program.name: measure(seed) for program in order}
            for seed, order in enumerate(settings.schedule([_PROGRAM]), start=1)]
