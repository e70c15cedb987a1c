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

_HOST = "127.0.0.1"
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
        _await_first_echo(contender.name, process, port)
        yield Server(contender.name, process.pid, port, placement)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


def _await_first_echo(name: str, process: Process, port: int) -> None:
    """A port can accept before the server has finished starting; an echo cannot come back."""
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with socket.create_connection((_HOST, port), _START_SECONDS) as probe:
                probe.sendall(b"ready?")
                if probe.recv(16):
                    return
        except OSError:
            pass
        time.sleep(0.01)
    if process.returncode is not None:
        raise BenchError(f"{name} exited with status {process.returncode} while starting")
    raise BenchError(f"{name} does not echo on port {port}")
