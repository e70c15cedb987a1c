"""CPU per request of a key-value server, on one thread."""
import socket
from pathlib import Path

from ..contenders import REDIS, RINGLET, RINGLET_KV_SERVERS, Contender
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most

# A pipeline's depth, its title, and the most that ringlet may use of Redis's CPU.
_SHAPES = ((1, "one at a time", 1.0), (16, "16 deep", 0.5))


class _KvServer(Contender):
    def command(self, build: Path, **values: int | str) -> list[str]:
        no_snapshots = ["--save", ""] if self.name == REDIS.name else []
        return [*super().command(build, **values), *no_snapshots]

    def answers(self, connection: socket.socket) -> bool:
        connection.sendall(b"PING\r\n")
        return connection.recv(16).startswith(b"+PONG")


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    servers = [_KvServer(server.name, server.program, server.arguments)
               for server in (*RINGLET_KV_SERVERS, REDIS)]
    columns = []
    targets = []
    for depth, shape, limit in _SHAPES:
        for command in ("SET", "GET"):
            load = SlicedLoad(f"--conns 64 --depth {depth} --redis {command}", slices=25)
            samples = cpu_in_slices(settings, servers, placement, load)
            title = f"{command}, {shape}"
            columns.append(Column(title, samples, "ns", REDIS))
            targets.append(ratio_at_most(f"{title}: ringlet at most {limit:g}x Redis",
                                         samples, RINGLET, [REDIS], limit))
    return Report(
        "Server CPU per request of `kv-server`, and of Redis without persistence, on 64 "
        "connections; a lower ratio is better. Each request is for a random one of 100,000 keys of "
        f"16 bytes, with values of 32. {placement.description}", columns, targets)
