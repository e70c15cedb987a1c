"""How soon push-sum is right, in simulated time."""
from ..contenders import RINGLET, Contender
from ..placement import usable_cores
from ..processes import Figures, read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import Target, figure_at_most

_PROGRAM = Contender(RINGLET.name, "bench/ringlet/push_sum", "{network} {members} {seed}")

Rounds = list[dict[str, Figures]]


def run(settings: Settings) -> Report:
    quiet = _measure(settings, "quiet", 128)
    times = Samples.of(quiet, "ms")
    columns = [Column("Quiet, 128 members: under 1e-3 after", times, "ms"),
               Column("Datagrams from each, once settled",
                      Samples.of(quiet, "datagrams_at_rest"), "a second")]
    targets = [figure_at_most("Under 1e-3 within 3 s of a change, among 128", times, RINGLET, 3000,
                              "ms")]
    for members in (128, 1_000):
        faulty = _measure(settings, "faulty", members)
        columns.append(Column(f"Faulty, {members:,} members: under 1e-6 after",
                              Samples.of(faulty, "ms"), "ms"))
        targets.append(_is_right_in_time(faulty, members))
    return Report("Simulated time until the average, sum, count, minimum and maximum are within a "
                  "relative error at every member. The faulty network loses 20% of the packets, "
                  "duplicates 10% and reorders 10%; a tenth of the members crash, and inputs "
                  "change. Each round has another seed. No peer aggregates.",
                  columns, targets, transposed=True)


def _is_right_in_time(rounds: Rounds, members: int) -> Target:
    claim = f"Under 1e-6 within 30 s despite faults, among {members:,}"
    if not rounds:
        return Target(claim)
    worst = max(each[RINGLET.name]["error"] for each in rounds)
    slowest = max(each[RINGLET.name]["ms"] for each in rounds)
    return Target(claim, f"at worst {slowest:,.0f} ms, and {worst:.0e} after 30 s",
                  slowest <= 30_000 and worst < 1e-6)


def _measure(settings: Settings, network: str, members: int) -> Rounds:
    def once(seed: int) -> Figures:
        command = _PROGRAM.command(settings.build, network=network, members=members, seed=seed)
        with spawn(command, usable_cores()[:1]) as process:
            return read_figures(process, f"push-sum among {members} members")

    return [{program.name: once(seed) for program in order}
            for seed, order in enumerate(settings.schedule([_PROGRAM]), start=1)]
