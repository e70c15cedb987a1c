"""Child processes that never outlive the harness."""
import ctypes
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

Process = subprocess.Popen[str]
Figures = dict[str, float]

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


class BenchError(Exception):
    """A measurement could not be made. The message is for the user."""


@contextmanager
def spawn(command: Sequence[str], cores: Sequence[int],
          log: int | None = None) -> Iterator[Process]:
    """Runs `command` on `cores` until the block ends. Its errors go to our standard error.

    With the descriptor of a `log`, its output goes there, and its input is a pipe for commands.
    """
    def prepare_child() -> None:
        os.sched_setaffinity(0, cores)
        # Covers the exits that run no clean-up, such as SIGKILL.
        _LIBC.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

    source, sink = (subprocess.DEVNULL, subprocess.PIPE) if log is None else (subprocess.PIPE, log)
    try:
        process = subprocess.Popen(command, stdin=source, stdout=sink, text=True,
                                   preexec_fn=prepare_child)
    except FileNotFoundError:
        raise BenchError(f"{command[0]} is missing: build with -Dbenchmarks=true") from None
    with process:
        try:
            yield process
        finally:
            process.kill()


def cpu_ns(pid: int) -> int:
    """The CPU time of all its threads so far."""
    clock = ctypes.c_int()
    if _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise BenchError(f"there is no process {pid}")
    return time.clock_gettime_ns(clock.value)


def read_figures(process: Process, description: str) -> Figures:
    """Waits for a program that prints one JSON object, and returns the numbers in it."""
    output, _ = process.communicate()
    if process.returncode != 0:
        raise BenchError(f"{description} failed with status {process.returncode}")
    try:
        fields = json.loads(output)
    except json.JSONDecodeError:
        raise BenchError(f"{description} printed {output!r} instead of JSON") from None
    return {key: value for key, value in fields.items() if isinstance(value, int | float)}
