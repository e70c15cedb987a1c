"""CPU per echo under workloads that stress one thing each."""
from collections.abc import Sequence
from dataclasses import dataclass

from ..contenders import ECHO_SERVERS, PEER_RUNTIMES, RAW_LOOP, RINGLET
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most


@dataclass(frozen=True)
class Shape:
    name: str
    title: str
    load: SlicedLoad


SHAPES = (
    Shape("echo-16k", "16 KiB", SlicedLoad("--conns 64 --size 16384")),
    Shape("echo-deep", "16 deep", SlicedLoad("--conns 64 --depth 16")),
    Shape("echo-churn", "Churn", SlicedLoad("--conns 64 --churn")),
    Shape("echo-10k", "10,000 connections",
          SlicedLoad("--conns 10000", slice_seconds=0.25, slices=8)),
)


def run(settings: Settings, shapes: Sequence[Shape] = SHAPES) -> Report:
    placement = pinned(threads=1)
    columns, targets = [], []
    for shape in shapes:
        cpu = cpu_in_slices(settings, ECHO_SERVERS, placement, shape.load)
        columns.append(Column(shape.title, cpu, "ns", RAW_LOOP))
        targets += [
            ratio_at_most(f"{shape.title}, no other runtime more than 3% ahead of ringlet",
                          cpu, RINGLET, PEER_RUNTIMES, 1.03),
            ratio_at_most(f"{shape.title}, the raw loop no more than 3% ahead of ringlet",
                          cpu, RINGLET, [RAW_LOOP], 1.03)]
    return Report("Server CPU per echo, relative to the raw liburing loop; lower is better. Unless "
                  "a column says otherwise, 64 connections each keep one 64-byte message in "
                  f"flight. Churn makes a connection per message. {placement.description}",
                  columns, targets)
