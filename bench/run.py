#!/usr/bin/env python3
"""Measure ringlet beside its peers, and print one Markdown table per benchmark.

Absolute figures drift with the machine: trust the ratios within one table. A missed target is
reported, and does not change the exit status.
"""
import argparse
import signal
import sys
from pathlib import Path

import chart
from harness import benchmarks, contenders
from harness.processes import BenchError
from harness.record import with_section
from harness.report import Report, captioned_table, render
from harness.settings import Settings
from harness.workloads import THREAD_COUNTS


def parse_arguments() -> tuple[list[str], Settings, bool]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"benchmarks to run (default: all): {', '.join(benchmarks.BY_NAME)}")
    parser.add_argument("--build", required=True, type=Path, metavar="DIR",
                        help="an optimised build made with -Dbenchmarks=true")
    parser.add_argument("--rounds", type=int, default=3, metavar="N",
                        help="repetitions with fresh processes; tables show medians (default: 3)")
    parser.add_argument("--only", default=",".join(contenders.NAMES), metavar="SERVER,...",
                        help=f"measure only these: {', '.join(contenders.NAMES)}")
    parser.add_argument("--threads", type=int, choices=THREAD_COUNTS,
                        help="run the workloads of tasks, mutex, fork-join, blocking and parked "
                             "on this many threads only (default: each in turn)")
    parser.add_argument("--record", action="store_true",
                        help="also write each table into docs/performance.md, and redraw the "
                             "README's chart and figures")
    arguments = parser.parse_args()

    only = arguments.only.split(",")
    for kind, given, known in (("benchmark", arguments.names, list(benchmarks.BY_NAME)),
                               ("server", only, contenders.NAMES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"unknown {kind} '{unknown[0]}'; choose from: {', '.join(known)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.record and (arguments.threads or set(only) != set(contenders.NAMES)
                             or not benchmarks.FULL_RUN.keys() >= set(arguments.names)):
        parser.error("--record takes whole tables: no --only, --threads or single workload")
    threads = (arguments.threads,) if arguments.threads else THREAD_COUNTS
    return (arguments.names or list(benchmarks.FULL_RUN),
            Settings(arguments.build.resolve(), arguments.rounds, frozenset(only), threads),
            arguments.record)


def record(name: str, report: Report) -> None:
    page = chart.PERFORMANCE_PAGE.read_text(encoding="utf-8")
    page = with_section(page, name, captioned_table(report), list(benchmarks.FULL_RUN))
    chart.PERFORMANCE_PAGE.write_text(page, encoding="utf-8")


def main() -> int:
    names, settings, is_recording = parse_arguments()
    # Exiting by an exception ends the child processes on the way out.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        for name in names:
            report = benchmarks.BY_NAME[name](settings)
            print(render(name, report), flush=True)
            if is_recording:
                record(name, report)
        if is_recording:
            chart.redraw()
    except (BenchError, chart.ChartError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
