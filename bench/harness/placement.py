"""Which cores the server and the load generator may use."""
import os
from dataclasses import dataclass

from .processes import BenchError


@dataclass(frozen=True)
class Placement:
    threads: int
    server_cores: list[int]
    generator_cores: list[int]
    description: str

    @property
    def shares_cores(self) -> bool:
        return not set(self.server_cores).isdisjoint(self.generator_cores)


def usable_cores() -> list[int]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("the benchmarks need at least two cores")
    return cores


def pinned(threads: int) -> Placement:
    """A core for each server thread, even if the generator then has to share one.

    Packing the threads onto one core would hide what a second thread costs: contention, cache
    traffic and wake-ups across cores.
    """
    cores = usable_cores()
    if threads < len(cores):
        where = "has one core" if threads == 1 else f"has {threads} cores"
        where += " and the generator another"
    else:
        where = (f"may use all {len(cores)} cores, so that its threads really run in parallel, "
                 "and shares one with the generator, which sleeps when idle")
    return Placement(threads, cores[:threads], cores[-1:], f"A {threads}-thread server {where}.")


def unpinned(threads: int) -> Placement:
    cores = usable_cores()
    return Placement(threads, cores, cores,
                     f"Nothing is pinned: {threads} server threads and the generators, which sleep "
                     f"when idle, share {len(cores)} cores.")
