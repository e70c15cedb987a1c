"""One figure, measured for several contenders over several rounds."""
import math
import statistics
from dataclasses import dataclass

from .processes import Figures


@dataclass(frozen=True)
class Samples:
    rounds: list[dict[str, float]]  # Each maps the same contenders' names to their figures.

    @staticmethod
    def of(rounds: list[dict[str, Figures]], figure: str) -> "Samples":
        """Picks one figure from rounds that hold several for each contender."""
        return Samples([{name: figures[figure] for name, figures in results.items()}
                        for results in rounds])

    def __contains__(self, name: str) -> bool:
        return bool(self.rounds) and name in self.rounds[0]

    def median(self, name: str) -> float:
        return statistics.median(figures[name] for figures in self.rounds)

    def ratio(self, name: str, to: str) -> float:
        """Taken within each round, where both met the same machine; then the median."""
        if name == to:
            return 1  # Also where a round never finished, and so is infinite.
        return statistics.median(figures[name] / figures[to] if figures[to] else math.inf
                                 for figures in self.rounds)
