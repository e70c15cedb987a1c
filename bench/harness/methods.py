"""Ways to compare servers on a machine whose speed drifts.

In both, all servers stay up for a round and are loaded one at a time, so drift hits each alike.
"""
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from .contenders import Contender
from .generators import Generator, connected, run_load
from .placement import Placement
from .samples import Samples
from .servers import Server, serving
from .settings import Settings

_WARMUP_SLICES = 3
_TURNS = 3
_TURN_WARMUP_SECONDS = 0.05


@dataclass(frozen=True)
class SlicedLoad:
    """A closed-loop workload. A slice must be long enough to serve every connection many times."""
    flags: str
    slice_seconds: float = 0.02
    slices: int = 50
    flags_by_name: Mapping[str, str] = field(default_factory=dict)  # For those that differ.

    def flags_for(self, server: Server) -> str:
        return self.flags_by_name.get(server.name, self.flags)


def cpu_in_slices(settings: Settings, contenders: Iterable[Contender], placement: Placement,
                  load: SlicedLoad) -> Samples:
    """CPU ns per message. Each server has its own generator, and signals let one run at a time."""
    rounds = []
    for order in settings.schedule(contenders):
        with _all_serving(settings, order, placement) as servers, ExitStack() as stack:
            # A generator's clock also runs during the others' slices.
            cycle = load.slice_seconds * len(servers)
            generators = [
                stack.enter_context(connected(settings.build, server, load.flags_for(server),
                                              _WARMUP_SLICES * cycle, load.slices * cycle))
                for server in servers]
            _alternate(generators, load.slice_seconds)
            rounds.append({generator.server.name: generator.figures()["server_cpu_ns_per_msg"]
                           for generator in generators})
    return Samples(rounds)


def figure_in_turns(settings: Settings, contenders: Iterable[Contender], placement: Placement,
                    load: str, figure: str, turn_seconds: float) -> Samples:
    """One of the generator's figures, from short whole runs against each server in turn.

    For what pausing would distort: a rate per second, or an open loop, which would catch up in
    a burst.
    """
    def measure(server: Server) -> float:
        return run_load(settings.build, server, load, _TURN_WARMUP_SECONDS, turn_seconds)[figure]

    return in_turns(settings, contenders, placement, measure)


def in_turns(settings: Settings, contenders: Iterable[Contender], placement: Placement,
             measure: Callable[[Server], float]) -> Samples:
    """In each round, the median of a few measurements of each server in turn."""
    rounds = []
    for order in settings.schedule(contenders):
        with _all_serving(settings, order, placement) as servers:
            turns: dict[str, list[float]] = {server.name: [] for server in servers}
            for server in servers * _TURNS:
                turns[server.name].append(measure(server))
        rounds.append({name: statistics.median(values) for name, values in turns.items()})
    return Samples(rounds)


@contextmanager
def _all_serving(settings: Settings, contenders: Iterable[Contender],
                 placement: Placement) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        yield [stack.enter_context(serving(settings.build, contender, placement))
               for contender in contenders]


def _alternate(generators: list[Generator], slice_seconds: float) -> None:
    while unfinished := [generator for generator in generators if not generator.is_finished()]:
        for generator in unfinished:
            generator.resume()
            time.sleep(slice_seconds)
            generator.pause()
