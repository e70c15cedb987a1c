"""What the command line chose."""
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .contenders import Contender


@dataclass(frozen=True)
class Settings:
    build: Path
    rounds: int
    only: frozenset[str]
    workload_threads: tuple[int, ...]

    def schedule(self, contenders: Iterable[Contender]) -> list[list[Contender]]:
        """The chosen contenders for each round, rotated so that none is always first."""
        chosen = [contender for contender in contenders if contender.name in self.only]
        if not chosen:
            return []
        starts = (number % len(chosen) for number in range(self.rounds))
        return [chosen[start:] + chosen[:start] for start in starts]
