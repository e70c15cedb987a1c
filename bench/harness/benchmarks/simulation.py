"""The speed and the size of the simulator."""
from ..contenders import RINGLET, Contender
from ..placement import usable_cores
from ..processes import Figures, read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import figure_at_most

_PROGRAM = Contender(RINGLET.name, "bench/ringlet/simulation", "{hosts}")


def run(settings: Settings) -> Report:
    columns, targets = [], []
    for hosts in (100, 1_000, 10_000):
        rounds = [{program.name: _measure(settings, hosts) for program in order}
                  for order in settings.schedule([_PROGRAM])]
        datagram = Samples.of(rounds, "ns_per_datagram")
        hour = Samples.of(rounds, "idle_hour_ms")
        columns.append(Column(f"A datagram among {hosts:,} hosts", datagram, "ns"))
        if hosts == 1_000:
            targets.append(figure_at_most("1M datagrams a second or more, among 1,000 hosts",
                                          datagram, RINGLET, 1000, "ns each"))
    columns += [Column("Starting those hosts, and an idle hour", hour, "ms"),
                Column("Memory for each", Samples.of(rounds, "kib_per_host"), "KiB")]
    targets.append(figure_at_most("An idle hour in under a second", hour, RINGLET, 1000, "ms"))
    return Report("Real time for simulated work. Every host passes datagrams of 64 bytes on to "
                  "hosts that it picks at random. No peer has a simulator.",
                  columns, targets, transposed=True)


def _measure(settings: Settings, hosts: int) -> Figures:
    with spawn(_PROGRAM.command(settings.build, hosts=hosts), usable_cores()[:1]) as process:
        return read_figures(process, f"the simulation of {hosts} hosts")
