"""Starting a server on a free loopback port."""
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .contenders import Contender
from .placement import Placement
from .processes import BenchError, Process, spawn

HOST = "127.0.0.1"
_START_SECONDS = 10


@dataclass(frozen=True)
class Server:
    name: str
    pid: int
    port: int
    placement: Placement


@contextmanager
def serving(build: Path, contender: Contender, placement: Placement) -> Iterator[Server]:
    port = _free_port()
    command = contender.command(build, port=port, threads=placement.threads)
    with spawn(command, placement.server_cores) as process:
        _await_first_answer(contender, process, port)
        yield Server(contender.name, process.pid, port, placement)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _await_first_answer(contender: Contender, process: Process, port: int) -> None:
    name = contender.name
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with socket.create_connection((HOST, port), _START_SECONDS) as probe:
                if contender.answers(probe):
                    return
        except OSError:
            pass
        time.sleep(0.01)
    if process.returncode is not None:
        raise BenchError(f"{name} exited with status {process.returncode} while starting")
    raise BenchError(f"{name} does not answer on port {port}")
