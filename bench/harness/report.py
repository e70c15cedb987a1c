"""A benchmark's results, and their form in Markdown."""
import textwrap
from dataclasses import dataclass

from .contenders import NAMES, Contender
from .samples import Samples
from .targets import Target

_VERDICTS = {True: "met", False: "**MISSED**", None: "not judged"}


@dataclass(frozen=True)
class Column:
    title: str
    samples: Samples
    unit: str
    baseline: Contender | None = None
    as_speedup: bool = False  # The figure is a time, and the ratio says how many times faster.

    def cell(self, name: str) -> str:
        if name not in self.samples:
            return "-"
        value = self.samples.median(name)
        figure = f"{value:,.{0 if value >= 100 else 1}f} {self.unit}"
        if self.baseline is None or self.baseline.name not in self.samples:
            return figure
        pair = (self.baseline.name, name) if self.as_speedup else (name, self.baseline.name)
        return f"{self.samples.ratio(*pair):.2f}x ({figure})"


@dataclass(frozen=True)
class Report:
    caption: str
    columns: list[Column]
    targets: list[Target]
    transposed: bool = False  # Each column becomes a row, for when there are many.


def render(name: str, report: Report) -> str:
    sections = [f"## {name}", captioned_table(report), "\n".join(map(_target_line, report.targets))]
    return "\n\n".join(sections) + "\n"


def captioned_table(report: Report) -> str:
    return f"{textwrap.fill(report.caption, 100, break_on_hyphens=False)}\n\n{_table(report)}"


def _table(report: Report) -> str:
    columns = report.columns
    names = [name for name in NAMES if any(name in column.samples for column in columns)]
    rows = [["", *(column.title for column in columns)],
            *([name, *(column.cell(name) for column in columns)] for name in names)]
    if report.transposed:
        rows = [list(cells) for cells in zip(*rows)]
    widths = [max(3, *map(len, cells)) for cells in zip(*rows)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    return "\n".join(_table_line(row, widths) for row in rows)


def _table_line(row: list[str], widths: list[int]) -> str:
    cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
    return f"| {' | '.join(cells)} |"


def _target_line(target: Target) -> str:
    measured = f" ({target.measured})" if target.measured else ""
    return f"- {target.claim}: {_VERDICTS[target.met]}{measured}"
