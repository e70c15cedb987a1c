"""Runs the concurrent test programs many times, side by side, and keeps each failure's output."""

import argparse
import asyncio
import collections
import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SUITES = ["runtime", "io", "net", "conformance", "diagnostics", "tls", "http", "gossip"]

Test = dict[str, Any]  # As Meson describes it.


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev stress", description=__doc__, allow_abbrev=False)
    parser.add_argument("--times", type=count, default=200, help="rounds; 200 by default")
    parser.add_argument("--first", type=count, default=1, metavar="ROUND",
                        help="a round's number is its seed, and picks its variant")
    parser.add_argument("--jobs", type=count, default=4 * len(os.sched_getaffinity(0)),
                        help="programs at once; by default four for each core")
    parser.add_argument("--suite", action="append", choices=SUITES, help="only these")
    parser.add_argument("--sanitizer", choices=["address", "thread"],
                        help="build with it in build/soak-SANITIZER")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR",
                        help="use this build as it is")
    return parser.parse_args()


def find_variants(build: Path, suites: list[str]) -> dict[str, list[Test]]:
    """Meson's tests of each program, but for those in the simulator's one thread."""
    listing = build / "meson-info/intro-tests.json"
    if not listing.is_file():
        sys.exit(f"stress: {build} is not a Meson build")
    variants: dict[str, list[Test]] = {suite: [] for suite in suites}
    for test in json.loads(listing.read_text()):
        program = Path(test["cmd"][0])
        suite = program.name.removesuffix("-tests")
        if suite in variants and "ringlet:one-thread" not in test["suite"] and program.is_file():
            variants[suite].append(test)
    if absent := [f"{suite}-tests" for suite, tests in variants.items() if not tests]:
        sys.exit(f"stress: build {' '.join(absent)} in {build} first")
    return variants


async def run_once(test: Test, seed: int, log: Path) -> bool:
    command = [*test["cmd"], "--order", "rand", "--rng-seed", str(seed)]
    settings = {"TSAN_OPTIONS": "halt_on_error=1", **test["env"], "RINGLET_SEED": str(seed)}
    with log.open("w") as output:
        print(shlex.join(["env", *(f"{k}={v}" for k, v in settings.items()), *command]),
              file=output, flush=True)
        process = await asyncio.create_subprocess_exec(
            *command, env={**os.environ, **settings}, stdin=subprocess.DEVNULL, stdout=output,
            stderr=output, preexec_fn=os.setpgrp)
        try:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(process.wait(), test["timeout"])
            if process.returncode is None:
                print(f"still running after {test['timeout']} s", file=output, flush=True)
                os.killpg(process.pid, signal.SIGTERM)  # Catch2 then names the test that hangs.
                await asyncio.sleep(5)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
            print(f"status {await process.wait()}", file=output)
    return process.returncode == 0


async def work(queue: Iterator[tuple[int, str, Test]], logs: Path,
               outcomes: dict[str, list[tuple[bool, float]]]) -> None:
    for seed, suite, test in queue:
        log = logs / f"{suite}-{seed}.log"
        start = time.monotonic()
        try:
            passed = await run_once(test, seed, log)
        except asyncio.CancelledError:
            log.unlink()
            raise
        outcomes[suite].append((passed, time.monotonic() - start))
        if passed:
            log.unlink()
        else:
            print(f"FAILED: {test['name']}, round {seed}: see {log}", flush=True)


async def stress(options: argparse.Namespace) -> int:
    variants = find_variants(options.build, options.suite or SUITES)
    logs = options.build / "stress"
    logs.mkdir(exist_ok=True)

    def runs() -> Iterator[tuple[int, str, Test]]:
        for seed in range(options.first, options.first + options.times):
            if seed % 10 == 0:
                print(f"round {seed}", flush=True)
            for place, (suite, tests) in enumerate(variants.items()):
                yield seed, suite, tests[(seed + place) % len(tests)]

    queue = runs()
    outcomes: dict[str, list[tuple[bool, float]]] = collections.defaultdict(list)
    workers = [asyncio.create_task(work(queue, logs, outcomes)) for _ in range(options.jobs)]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, lambda: [w.cancel() for w in workers])
    await asyncio.wait(workers)

    print(f"{'suite':12}{'runs':>8}{'failures':>10}{'longest, s':>12}")
    for suite, results in sorted(outcomes.items()):
        failures = sum(not passed for passed, _ in results)
        print(f"{suite:12}{len(results):8}{failures:10}{max(s for _, s in results):12.1f}")
    for worker in workers:
        if worker.cancelled():
            return 130
        worker.result()
    return 0 if all(passed for results in outcomes.values() for passed, _ in results) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(stress(parse_options())))
