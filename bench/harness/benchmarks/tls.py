"""CPU per TLS handshake and per byte, on one thread."""
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..contenders import NGINX, RINGLET, RINGLET_HTTP_SERVERS
from ..methods import in_turns
from ..placement import pinned
from ..processes import BenchError, cpu_ns, read_figures, spawn
from ..report import Column, Report
from ..servers import Server
from ..settings import Settings
from ..sites import LARGE_PAGE, on_a_site
from ..targets import ratio_at_most


@dataclass(frozen=True)
class _Case:
    title: str
    path: str
    body_size: int
    clients: int
    conns: int = 1  # For each client.
    requests: int = 1  # On each connection.


_CASES = (_Case("Full handshake and `GET /`", "/", len("Hello, World!"), clients=16, conns=40),
          _Case("File of 10 MiB", LARGE_PAGE.path, LARGE_PAGE.size, clients=4, requests=8))


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    columns, targets = [], []
    with on_a_site((*RINGLET_HTTP_SERVERS, NGINX), secure=True) as servers:
        for case in _CASES:
            cpu = in_turns(settings, servers, placement, partial(_cpu_us, settings.build, case))
            columns.append(Column(case.title, cpu, "µs", NGINX))
            targets.append(ratio_at_most(f"{case.title}, ringlet no slower than nginx",
                                         cpu, RINGLET, [NGINX], 1))
    return Report("Server CPU per request over TLS 1.3, with X25519, one P-256 certificate and "
                  f"AES-128-GCM, relative to nginx; lower is better. {placement.description}",
                  columns, targets)


def _cpu_us(build: Path, case: _Case, server: Server) -> float:
    flags = (f"-port {server.port} -path {case.path} -clients {case.clients} -conns {case.conns} "
             f"-requests {case.requests}").split()
    before = cpu_ns(server.pid)
    with spawn([str(build / "bench/peers/go/tls-client"), *flags],
               server.placement.generator_cores) as process:
        received = read_figures(process, f"the TLS client for {server.name}")["body_bytes"]
    used = cpu_ns(server.pid) - before
    requests = case.clients * case.conns * case.requests
    if received != requests * case.body_size:
        raise BenchError(f"{server.name} sent {received} bytes, not {requests * case.body_size}")
    return used / requests / 1000
