"""CPU per small echo, on one thread."""
from ..contenders import ECHO_SERVERS, PEER_RUNTIMES, RAW_LOOP, RINGLET
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most

# Title, load, and the percentage by which ringlet may exceed the raw loop.
_CASES = (("64 connections", SlicedLoad("--conns 64"), 3),
          ("1,000 connections", SlicedLoad("--conns 1000", slice_seconds=0.1, slices=12), 5))


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    columns, targets = [], []
    for title, load, margin in _CASES:
        cpu = cpu_in_slices(settings, ECHO_SERVERS, placement, load)
        columns.append(Column(title, cpu, "ns", RAW_LOOP))
        targets += [
            ratio_at_most(f"{title}, ringlet within {margin}% of the raw loop",
                          cpu, RINGLET, [RAW_LOOP], 1 + margin / 100),
            ratio_at_most(f"{title}, ringlet below every other runtime",
                          cpu, RINGLET, PEER_RUNTIMES, 1)]
    return Report("Server CPU per 64-byte echo, relative to the raw liburing loop; lower is "
                  f"better. {placement.description}", columns, targets)
