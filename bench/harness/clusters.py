"""Driving a process that hosts gossip members.

It takes commands on standard input, and prints events as lines of JSON: see memberlist_peer/.
Events carry their own times and go to a file, which is read ten times a second. So a member never
waits for the harness, and the harness takes little CPU from the members.
"""
import json
import math
import random
import socket
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import IO, Any

from .contenders import Contender
from .placement import usable_cores
from .processes import BenchError, Process, spawn
from .servers import HOST

Event = dict[str, Any]

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 60

# Below the kernel's ephemeral ports. Each is used once, since survivors keep calling a dead member.
_PORTS = range(10_000, 32_000)
_unused_ports = islice(cycle(_PORTS), random.randrange(len(_PORTS)), None)


class TimedOut(BenchError):
    """What was awaited did not happen."""


@dataclass
class Cluster:
    contender: Contender
    name: str  # Of its only member, or the stem of its members' names.
    port: int  # Of its first member.
    size: int
    process: Process
    output: IO[bytes]

    def __post_init__(self) -> None:
        self.events: list[Event] = []
        self._partial_line = b""

    def tell(self, *commands: str) -> None:
        assert self.process.stdin is not None
        try:
            self.process.stdin.write("".join(f"{command}\n" for command in commands))
            self.process.stdin.flush()
        except BrokenPipeError:
            raise BenchError(f"{self.contender.name} has exited") from None

    def ask(self, command: str, reply: str = "ok") -> Event:
        self._read()
        earlier = len(self.events)
        self.tell(command)
        return next(self.follow(reply, f"answer '{command}'", skip=earlier))

    def follow(self, kind: str, goal: str, skip: int = 0,
               patience: float = _PATIENCE_SECONDS) -> Iterator[Event]:
        """The events of one kind, past and future. It raises when `patience` is over."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            self._read()
            fresh, skip = self.events[skip:], len(self.events)
            yield from (event for event in fresh if event["event"] == kind)
            time.sleep(_POLL_SECONDS)
        raise TimedOut(f"{self.contender.name} did not {goal} within {patience} s")

    def when_all_report(self, kind: str, matches: Callable[[Event], bool] = lambda _: True,
                        patience: float = _PATIENCE_SECONDS) -> float:
        """Waits until each member has reported such an event, and returns the last one's time."""
        times: dict[str, float] = {}
        events = self.follow(kind, f"report '{kind}' from all of {self.size}", patience=patience)
        while len(times) < self.size:
            if matches(event := next(events)):
                times.setdefault(event["observer"], event["ms"])
        return max(times.values())

    def when_all_see_all(self, patience: float = _PATIENCE_SECONDS) -> float:
        """Infinite if they do not. A member reports no join before the one that completes it."""
        try:
            return self.when_all_report("join", patience=patience)
        except TimedOut:
            return math.inf

    def await_quiet(self) -> None:
        """Until gossip has drained, which leaves a ping and an ack a second for each member."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            before = self.ask("stats", "stats")
            time.sleep(1)
            after = self.ask("stats", "stats")
            seconds = (after["ms"] - before["ms"]) / 1000
            if after["udp_packets"] - before["udp_packets"] < 2.25 * self.size * seconds:
                return
        raise TimedOut(f"{self.contender.name} did not fall quiet within {_PATIENCE_SECONDS} s")

    def _read(self) -> None:
        status = self.process.poll()
        *lines, self._partial_line = (self._partial_line + self.output.read()).split(b"\n")
        for event in map(json.loads, lines):
            if event["event"] == "error":
                raise BenchError(f"{self.contender.name}: {event['error']}")
            self.events.append(event)
        if status is not None:
            raise BenchError(f"{self.contender.name} exited with status {status}")


def now_ms() -> float:
    """On the clock of the events."""
    return time.time() * 1000


@contextmanager
def started(build: Path, contender: Contender, size: int, joining: Cluster | None = None,
            cores: Sequence[int] = ()) -> Iterator[Cluster]:
    """A process whose members are all ready: each has joined the first, or that of `joining`."""
    port = _free_ports(size)
    name = f"m{port}"
    command = contender.command(build, name=name, port=port, size=size)
    if joining is not None:
        command += ["-join", f"{HOST}:{joining.port}"]
    with (tempfile.NamedTemporaryFile("ab", prefix="ringlet-bench-") as log,
          open(log.name, "rb") as output,
          spawn(command, cores or usable_cores(), log.fileno()) as process):
        cluster = Cluster(contender, name, port, size, process, output)
        cluster.when_all_report("ready")
        yield cluster


def _free_ports(count: int) -> int:
    """The first of that many in a row."""
    in_a_row = 0
    for port in islice(_unused_ports, len(_PORTS)):
        if port == _PORTS.start:
            in_a_row = 0
        in_a_row = in_a_row + 1 if _is_free(port) else 0
        if in_a_row == count:
            return port - count + 1
    raise BenchError(f"there are no {count} free ports in a row")


def _is_free(port: int) -> bool:
    try:
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
            with socket.socket(type=kind) as probe:
                probe.bind((HOST, port))
    except OSError:
        return False
    return True
