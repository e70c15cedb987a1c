"""The programs that are compared, and how to start them."""
import socket
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Contender:
    name: str
    program: str  # Relative to the build directory.
    arguments: str  # With {placeholders}.
    environment: str = ""  # Such as "NAME=value".

    def command(self, build: Path, **values: int | str) -> list[str]:
        return [*(["env", self.environment] if self.environment else []), str(build / self.program),
                *(argument.format(**values) for argument in self.arguments.split())]

    def answers(self, connection: socket.socket) -> bool:
        """For a server: a port can accept before it has finished starting, but cannot reply."""
        connection.sendall(b"ready?")
        return bool(connection.recv(16))


def _peer(name: str) -> Contender:
    return Contender(name, f"bench/peers/{name}/echo-{name}", "{port} {threads}")


def _both_modes(program: str, arguments: str) -> tuple[Contender, Contender]:
    """`arguments` ends where the mode's name goes."""
    return (Contender("ringlet", program, f"{arguments} work-stealing"),
            Contender("ringlet-lf", program, f"{arguments} leader-followers"))


def _variant(base: Contender, suffix: str, flags: str) -> Contender:
    return Contender(f"{base.name}-{suffix}", base.program, f"{base.arguments} {flags}")


_SERVER_ARGUMENTS = "--port {port} --threads {threads} --mode"

RINGLET, RINGLET_LF = _both_modes("examples/echo-server", _SERVER_ARGUMENTS)
RINGLET_LF_BEFORE = _variant(RINGLET_LF, "before", "--hand-over before")
RINGLET_LF_AFTER = _variant(RINGLET_LF, "after", "--hand-over after")
RINGLET_LF_TWO_LEADERS = _variant(RINGLET_LF, "2-leaders", "--leaders 2")

RAW_LOOP, ASIO, LIBUV, TOKIO, GO = map(_peer, ("liburing", "asio", "libuv", "tokio", "go"))
PEER_RUNTIMES = (ASIO, LIBUV, TOKIO, GO)
ECHO_SERVERS = (RINGLET, RINGLET_LF, RAW_LOOP, *PEER_RUNTIMES)
RINGLET_EPOLL = replace(RINGLET, name="ringlet-epoll", environment="RINGLET_DRIVER=epoll")
ASIO_SEPARATE = replace(ASIO, name="asio-separate")
ECHO_FLOOR = replace(RINGLET, name="ringlet-echo")

# These serve a site: see sites.py.
RINGLET_HTTP_SERVERS = _both_modes("examples/http-server", _SERVER_ARGUMENTS)
GO_HTTP = Contender("go", "bench/peers/go/http-go", "{port} {threads}")
NGINX = Contender("nginx", "nginx/usr/sbin/nginx", "-e stderr")
NGINX_COPYING = replace(NGINX, name="nginx-no-sendfile")

RINGLET_KV_SERVERS = _both_modes("examples/kv-server", _SERVER_ARGUMENTS)
REDIS = Contender("redis", "redis-server", "--port {port} --bind 127.0.0.1 --appendonly no")

SLOW_ECHO_SERVERS = _both_modes("bench/ringlet/slow-echo", _SERVER_ARGUMENTS)
BUSY_ECHO_SERVERS = _both_modes("bench/ringlet/busy-echo", _SERVER_ARGUMENTS)

TBB = Contender("tbb", "bench/peers/tbb/fib-tbb", "{n} {threads}")
FIB_PROGRAMS = (*_both_modes("bench/ringlet/fib", "{n} {threads}"), TBB)

_WORKLOAD_ARGUMENTS = "{workload} --threads {threads} --count {count}"

RINGLET_TOOLKITS = _both_modes("bench/ringlet/toolkit", f"{_WORKLOAD_ARGUMENTS} --mode")
ASIO_TOOLKIT, TOKIO_TOOLKIT, GO_TOOLKIT, TBB_TOOLKIT = (
    Contender(name, f"bench/peers/{name}/toolkit-{name}", _WORKLOAD_ARGUMENTS)
    for name in ("asio", "tokio", "go", "tbb"))
TASK_PEERS = (ASIO_TOOLKIT, TOKIO_TOOLKIT, GO_TOOLKIT)

LIBUV_FILES = Contender("libuv", "bench/peers/libuv/files-libuv", _WORKLOAD_ARGUMENTS)
FILE_PROGRAMS = (*_both_modes("bench/ringlet/files", f"{_WORKLOAD_ARGUMENTS} --mode"), LIBUV_FILES)

PLAIN_UDP = Contender("posix", "bench/peers/posix/udp-posix", _WORKLOAD_ARGUMENTS)
UDP_PROGRAMS = (*_both_modes("bench/ringlet/udp", f"{_WORKLOAD_ARGUMENTS} --mode"), PLAIN_UDP)

RINGLET_OPERATIONS = tuple(
    replace(mode, name=mode.name + suffix, environment=f"RINGLET_DRIVER={driver}")
    for suffix, driver in (("", "io_uring"), ("-epoll", "epoll"))
    for mode in _both_modes("bench/ringlet/operations/operations", f"{_WORKLOAD_ARGUMENTS} --mode"))
BARE_CALLS = replace(PLAIN_UDP, program="bench/peers/posix/operations-posix")

# These host members: see clusters.py. Printing every member's every join would distort the times.
_GOSSIP_ARGUMENTS = "-name {name} -port {port} -nodes {size} -joins-from {size} -seconds 3600"

RINGLET_GOSSIP = Contender(RINGLET.name, "bench/ringlet/gossip-peer", _GOSSIP_ARGUMENTS)
MEMBERLIST = Contender("memberlist", "tests/gossip/interop/memberlist-peer", _GOSSIP_ARGUMENTS)
GOSSIP_PEERS = (RINGLET_GOSSIP, MEMBERLIST)
BARE_ACKS = Contender(PLAIN_UDP.name, "bench/peers/posix/gossip-pings", "answer {port}")

# Also the order of a table's rows.
NAMES = [contender.name for contender in (
    RINGLET, RINGLET_LF, RINGLET_LF_BEFORE, RINGLET_LF_AFTER, RINGLET_LF_TWO_LEADERS,
    RINGLET_EPOLL, RINGLET_OPERATIONS[-1], ECHO_FLOOR, RAW_LOOP, *PEER_RUNTIMES, ASIO_SEPARATE, TBB,
    NGINX, NGINX_COPYING, REDIS, MEMBERLIST, PLAIN_UDP)]
