#!/usr/bin/env python3
"""Draw the README's chart and table of headline figures from the tables of docs/performance.md."""
import argparse
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

_ROOT = Path(__file__).parents[1]
PERFORMANCE_PAGE = _ROOT / "docs/performance.md"
_CHART = _ROOT / "docs/speed.svg"
_README = _ROOT / "README.md"


@dataclass(frozen=True)
class Headline:
    title: str
    measure: str
    table: str
    case: str  # The title of a row or a column. Its figure is a cost, or a rate per second.


_HEADLINES = (
    Headline("Fork and join a task", "time per task", "fib", "1 thread"),
    Headline("Spawn and join a task", "time per task", "tasks", "spawn-one, 1 thread"),
    Headline("Pass through a channel", "time per item", "tasks", "channel-1-1, 1 thread"),
    Headline("Echo on 1,000 connections", "CPU per message", "echo", "1,000 connections"),
    Headline("Echo on one connection", "time per round trip", "round-trip", "Round trips"),
    Headline("An idle connection", "memory", "idle-memory", "Per connection"),
    Headline("HTTP", "CPU per request", "http", "One at a time"),
    Headline("HTTP, pipelined 16 deep", "CPU per request", "http", "Pipelined 16 deep"),
    Headline("Key-value GET, 16 deep", "CPU per request", "kv", "GET, 16 deep"),
    Headline("A crash among 128 members", "time until all know", "gossip-crash", "Known to all"),
    Headline("A broadcast to 128 members", "time until all have it", "broadcast",
             "A later one reaches all"),
)

# These show what the kernel alone costs, and are not libraries that one could choose instead.
_FLOORS = ("liburing", "posix")
_PROPER_NAMES = {"asio": "Asio", "asio-separate": "Asio, built apart", "go": "Go", "redis": "Redis",
                 "tbb": "oneTBB", "tokio": "Tokio"}

# Each kind of unit, the largest first, with its size in the smallest.
_UNITS: list[dict[str, float]] = [{"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1},
                                  {"MiB": 2**20, "KiB": 2**10, "B": 1}]


class ChartError(Exception):
    pass


@dataclass(frozen=True)
class Bar:
    name: str
    cost: float
    label: str


Table = list[list[str]]
Comparison = tuple[Headline, Bar, Bar]  # ringlet, and then its best peer.


def _read_tables(markdown: str) -> dict[str, Table]:
    """By the heading above each, of whatever level."""
    tables: dict[str, Table] = {}
    heading = ""
    for line in markdown.splitlines():
        if line.startswith("#"):
            heading = line.lstrip("# ")
        elif line.startswith("|") and line.strip("|-: "):
            tables.setdefault(heading, []).append([cell.strip() for cell in line.split("|")[1:-1]])
    return tables


def _cells_by_contender(table: Table, case: str) -> dict[str, str]:
    for names, *rows in (table, [list(column) for column in zip(*table)]):
        for title, *cells in rows:
            if title == case:
                return {name: cell for name, cell in zip(names[1:], cells) if cell != "-"}
    return {}


def _bar(name: str, cell: str) -> Bar:
    if match := re.search(r"(?:^|\()([\d,.]+) ([^)]+)\)?$", cell):
        amount, unit = float(match[1].replace(",", "")), match[2]
        if unit in ("per s", "/s") and amount:
            amount, unit = 1 / amount, "s"
        for sizes in _UNITS:
            if unit in sizes and amount:
                cost = amount * sizes[unit]
                return Bar(_PROPER_NAMES.get(name, name), cost, _label(cost, sizes))
    raise ChartError(f"{name}'s figure '{cell}' is not a time, a size or a rate above zero")


def _label(cost: float, sizes: dict[str, float]) -> str:
    unit = next((unit for unit, size in sizes.items() if cost >= size), list(sizes)[-1])
    amount = cost / sizes[unit]
    return f"{amount:,.{0 if amount >= 100 else 1}f} {unit}"


def _compare(headline: Headline, tables: dict[str, Table]) -> Comparison:
    cells = _cells_by_contender(tables.get(headline.table, [[]]), headline.case)
    peers = [_bar(name, cell) for name, cell in cells.items()
             if not name.startswith("ringlet") and name not in _FLOORS]
    if "ringlet" not in cells or not peers:
        raise ChartError(f"the table '{headline.table}' must have '{headline.case}' for ringlet "
                         "and a peer")
    return headline, _bar("ringlet", cells["ringlet"]), min(peers, key=lambda peer: peer.cost)


_WIDTH, _MARGIN, _HEAD, _ROW, _BARS_AT, _LONGEST_BAR = 800, 20, 72, 46, 256, 370

# It has a background of its own, since a page's theme need not be the one that the browser reports.
_STYLE = """\
text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; }
.heading { font-size: 16px; } .heading, .title { font-weight: 600; }
.card { fill: #fff; } .card, line { stroke: #d8dee4; }
text { fill: #1f2328; } .quiet { fill: #59636e; } .ours { fill: #0969da; } .peer { fill: #9aa4af; }
@media (prefers-color-scheme: dark) {
  .card { fill: #0d1117; } .card, line { stroke: #30363d; }
  text { fill: #e6edf3; } .quiet { fill: #9ea7b1; }
  .ours { fill: #4493f8; } .peer { fill: #656c76; }
}"""


def _text(x: float, y: int, style: str, words: str) -> str:
    return f'<text x="{x:g}" y="{y}" class="{style}">{escape(words)}</text>'


def _row(top: int, headline: Headline, ours: Bar, peer: Bar) -> list[str]:
    shapes = [f'<line x1="{_MARGIN}" x2="{_WIDTH - _MARGIN}" y1="{top}" y2="{top}"/>',
              _text(_MARGIN, top + 20, "title", headline.title),
              _text(_MARGIN, top + 36, "quiet", headline.measure)]
    for bar, y, fill, ink in ((ours, top + 8, "ours", "figure"), (peer, top + 24, "peer", "quiet")):
        length = round(_LONGEST_BAR * bar.cost / max(ours.cost, peer.cost), 1)
        shapes += [f'<rect x="{_BARS_AT}" y="{y}" width="{length:g}" height="14" class="{fill}"/>',
                   _text(_BARS_AT + length + 8, y + 12, ink, f"{bar.label}, {bar.name}")]
    return shapes


def _svg(comparisons: list[Comparison]) -> str:
    height = _HEAD + _ROW * len(comparisons) + 8
    heading = "ringlet and the best peer on each workload: shorter is better"
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
             f'viewBox="0 0 {_WIDTH} {height}" role="img">',
             f"<title>{heading}</title>", f"<style>\n{_STYLE}\n</style>",
             f'<rect x="0.5" y="0.5" width="{_WIDTH - 1}" height="{height - 1}" rx="6" '
             'class="card"/>',
             _text(_MARGIN, 32, "heading", heading),
             _text(_MARGIN, 54, "quiet", "Each pair has its own linear scale, from zero. All run "
                                         "on one thread, except the clusters.")]
    for number, comparison in enumerate(comparisons):
        lines += _row(_HEAD + _ROW * number, *comparison)
    return "\n".join([*lines, "</svg>", ""])


def _with_table(readme: str, comparisons: list[Comparison]) -> str:
    head = "| Workload | Measure | ringlet | Best peer |\n|---|---|---|---|\n"
    rows = "".join(f"| {headline.title} | {headline.measure} | {ours.label} | {peer.name}: "
                   f"{peer.label} |\n" for headline, ours, peer in comparisons)
    old = re.search(re.escape(head) + r"(\|.*\n)*", readme)
    if old is None:
        raise ChartError(f"the README has no table that starts with {head.splitlines()[0]}")
    return readme.replace(old[0], head + rows)


def _drawn() -> dict[Path, str]:
    tables = _read_tables(PERFORMANCE_PAGE.read_text(encoding="utf-8"))
    comparisons = [_compare(headline, tables) for headline in _HEADLINES]
    return {_CHART: _svg(comparisons),
            _README: _with_table(_README.read_text(encoding="utf-8"), comparisons)}


def redraw() -> None:
    for path, text in _drawn().items():
        path.write_text(text, encoding="utf-8")


def _check() -> None:
    for path, text in _drawn().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            raise ChartError(f"{path.name} differs from {PERFORMANCE_PAGE.name}: "
                             "run bench/chart.py")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true",
                        help="write nothing, and fail if either is out of date")
    try:
        (_check if parser.parse_args().check else redraw)()
    except ChartError as error:
        sys.exit(f"chart: {error}")
