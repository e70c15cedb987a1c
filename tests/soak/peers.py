"""The processes of a soak, with their ports and files."""

import asyncio
import base64
import contextlib
import os
import random
import signal
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

Readings = dict[str, int]

ROLES = ("steady", "cramped", "mortal")  # peer.hpp says what they mean.
FILE_SIZES = (1, 3000, 65536, 300000)  # As in clients.cpp.
LOOPBACK = "127.0.0.1"


class Failure(Exception):
    """A verdict against the product."""


class Hang(Failure):
    """Something did not happen, however long it was waited for."""


def write_files(folder: Path, seed: int) -> None:
    pattern = random.Random(seed).randbytes(4 << 20)
    (folder / "pattern").write_bytes(pattern)
    for size in FILE_SIZES:
        (folder / str(size)).write_bytes(pattern[size:2 * size])
    (folder / "gossip-key").write_bytes(base64.b64encode(os.urandom(16)))
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost",
         "-out", folder / "certificate", "-keyout", folder / "key"],
        check=True, capture_output=True)


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """Keeps a port while its peer is down, so that no stranger gets it and the traffic for it.

    It is below those that the kernel hands out, since its UDP side cannot be kept.
    """
    automatic = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    for _ in range(1000):
        port = random.SystemRandom().randrange(automatic // 2, automatic)
        with socket.socket() as holder:
            try:
                holder.bind((LOOPBACK, port))
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind((LOOPBACK, port))
            except OSError:
                continue
            # Only now, so that the peer can bind it and another soak cannot.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            yield port
            return
    raise OSError(f"found no free port below {automatic}")


class Peer:
    """A soak-peer, through all its restarts."""

    process: asyncio.subprocess.Process

    def __init__(self, index: int, log: Path, patience: float) -> None:
        self.index = index
        self.name = f"the {ROLES[index]} peer"
        self.log = log
        self.patience = patience
        self.lives = 0
        self.last: Readings = {}

    @property
    def is_running(self) -> bool:
        return self.lives > 0 and self.process.returncode is None

    async def start(self, command: list[str], driver: str | None) -> None:
        environment = {"TSAN_OPTIONS": "halt_on_error=1",
                       "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1", **os.environ}
        if driver:
            environment["RINGLET_DRIVER"] = driver
        with self.log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                env=environment)
        self.lives += 1
        await self.tell("read")

    async def tell(self, command: str) -> Readings:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(command.encode() + b"\n")
        try:
            line = await asyncio.wait_for(self.process.stdout.readline(), self.patience)
        except asyncio.TimeoutError:
            raise Hang(f"{self.name} does not answer '{command}'") from None
        if not line.endswith(b"\n"):
            raise self.ended(await self.process.wait())
        pairs = (field.split("=") for field in line.decode().strip().split("\t"))
        self.last = {name: int(value) for name, value in pairs}
        try:
            proc = Path(f"/proc/{self.process.pid}")
            self.last["descriptors"] = len(os.listdir(proc / "fd"))
            pages = int((proc / "statm").read_text().split()[1])
            self.last["resident"] = pages * os.sysconf("SC_PAGE_SIZE")
        except OSError:
            raise self.ended(await self.process.wait()) from None
        return self.last

    def log_state(self) -> None:
        """Its tasks, and its sockets, which tell a lost wake-up from a connection that stalls."""
        if not self.is_running:
            return
        lines = []
        rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
        sockets = {f"socket:[{row[9]}]": row for row in rows}
        for link in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(OSError, KeyError):
                row = sockets[os.readlink(link)]
                own, other, unsent, unread, timer, _ = (
                    int(field, 16) for field in
                    [row[1][9:], row[2][9:], *row[4].split(":"), *row[5].split(":")])
                lines.append(f"descriptor {link.name}: port {own} to {other}, TCP state {row[3]}, "
                             f"{unsent} unsent, {unread} unread, timer {timer}\n")
        with self.log.open("a") as log:
            log.writelines(lines)
        self.signal(signal.SIGQUIT)

    def ended(self, status: int) -> Failure:
        return Failure(f"{self.name} ended with status {status}")

    def signal(self, number: signal.Signals) -> None:
        # Not `send_signal`, which may reap the process behind the back of asyncio.
        if self.is_running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process.pid, number)

    async def kill(self) -> int | None:
        self.signal(signal.SIGKILL)
        return await self.process.wait() if self.lives else None

    async def shut_down(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        try:
            status = await asyncio.wait_for(self.process.wait(), self.patience)
        except asyncio.TimeoutError:
            raise Hang(f"{self.name} does not shut down") from None
        if status != 0:
            raise self.ended(status)
