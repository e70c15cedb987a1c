"""Soaks ringlet in mixed load and faults, on loopback. docs/testing.md has the verdicts."""

import argparse
import asyncio
import random
import signal
import sys
import tempfile
from pathlib import Path

import growth
from peers import Failure, write_files
from trial import Trial

MODES = ["work-stealing", "leader-followers"]


def positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"{text} is not above 0 and below a million")
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__, allow_abbrev=False)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=positive, default=60, help="how long; 60 by default")
    length.add_argument("--minutes", type=positive)
    parser.add_argument("--mode", choices=[*MODES, "both"], default="both")
    parser.add_argument("--driver", choices=["io_uring", "epoll"])
    parser.add_argument("--sanitizer", choices=["address", "thread"],
                        help="build with it in build/soak-SANITIZER")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR",
                        help="use this build as it is")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    parser.add_argument("--pause", type=positive, default=50, metavar="MS",
                        help="a client's mean rest between sessions; 50 by default")
    parser.add_argument("--patience", type=positive, default=120, metavar="SECONDS",
                        help="the wait that counts as a hang; 120 by default")
    parser.add_argument("--verbose", action="store_true", help="print each check-point")
    options = parser.parse_args()
    if options.minutes:
        options.seconds = 60 * options.minutes
    if not (options.build / "tests/soak/soak-peer").is_file():
        parser.error(f"build the target soak-peer in {options.build} first")
    return options


def summarise(trial: Trial) -> dict[str, str]:
    rows = {"driver": "epoll" if trial.steady.last.get("epoll") else "io_uring",
            "rounds": str(trial.rounds)}
    rows |= {name: f"{value:,}" for name, value in sorted(trial.counts().items())}
    for peer, readings in trial.check_points.items():
        for name in [*growth.STEP, *growth.LEEWAY]:
            shift, unit = (10, ", KiB") if name in growth.STEP else (0, "")
            rows[f"{name} of {peer.name}{unit}"] = " ".join(
                str(floor >> shift) for floor in growth.floors(readings, name))
    return rows


def print_table(trials: list[Trial]) -> None:
    columns = [{"": trial.mode, **summarise(trial)} for trial in trials]
    for name in max(columns, key=len):
        print(f"{name:42}", *(f"{column.get(name, ''):>21}" for column in columns))
    if any(trial.rounds < growth.FEWEST_CHECK_POINTS for trial in trials):
        print(f"Memory is judged only after {growth.FEWEST_CHECK_POINTS} rounds.")


async def judge(trial: Trial) -> bool:
    try:
        await trial.run()
        return True
    except Failure as failure:
        for peer in trial.peers:
            lines = peer.log.read_text(errors="replace").splitlines() if peer.lives else []
            print(f"--- the log of {peer.name} in {trial.mode}", *lines[-2000:], sep="\n")
        print(f"FAILED in {trial.mode}, round {trial.rounds}: {failure}", flush=True)
        return False


async def judge_all(trials: list[Trial]) -> bool:
    together = asyncio.gather(*map(judge, trials), return_exceptions=True)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, together.cancel)
    verdicts = await together
    for verdict in verdicts:
        if isinstance(verdict, BaseException):
            raise verdict
    return all(verdicts)


def main() -> int:
    options = parse_options()
    print(f"soaking for {options.seconds:g} s with --seed {options.seed}", flush=True)
    with tempfile.TemporaryDirectory(prefix="ringlet-soak-") as folder:
        write_files(Path(folder), options.seed)
        trials = [Trial(options, mode, Path(folder))
                  for mode in MODES if options.mode in (mode, "both")]
        try:
            passed = asyncio.run(judge_all(trials))
        except asyncio.CancelledError:
            print("interrupted")
            return 130
    print_table(trials)
    print("passed" if passed else f"FAILED with --seed {options.seed}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
