"""CPU per small HTTP request, on one thread."""
from ..contenders import ECHO_FLOOR, GO_HTTP, NGINX, RINGLET, RINGLET_HTTP_SERVERS
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..sites import on_a_site
from ..targets import ratio_at_most, speedup_at_least


def _load(depth: int) -> SlicedLoad:
    shape = f"--conns 64 --depth {depth}"
    return SlicedLoad(f"{shape} --http /", slices=40, flags_by_name={ECHO_FLOOR.name: shape})


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    with on_a_site((*RINGLET_HTTP_SERVERS, GO_HTTP, NGINX)) as servers:
        plain, pipelined = (cpu_in_slices(settings, (*servers, ECHO_FLOOR), placement, _load(depth))
                            for depth in (1, 16))
    return Report(
        "Server CPU per `GET /` on 64 keep-alive connections, and how many times better than "
        "nginx's that is; a higher ratio is better. The floor, ringlet-echo, returns 64 bytes "
        f"unread. {placement.description}",
        [Column("One at a time", plain, "ns", NGINX, as_speedup=True),
         Column("Pipelined 16 deep", pipelined, "ns", NGINX, as_speedup=True)],
        [ratio_at_most("ringlet below nginx", plain, RINGLET, [NGINX], 1),
         speedup_at_least("ringlet 1.8x better than Go's net/http", plain, RINGLET, [GO_HTTP], 1.8),
         ratio_at_most("ringlet within 10% of its echo", plain, RINGLET, [ECHO_FLOOR], 1.1),
         speedup_at_least("Pipelined, ringlet 6x better than nginx",
                          pipelined, RINGLET, [NGINX], 6)])
