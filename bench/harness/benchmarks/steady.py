"""CPU under a light load, where spinning and periodic checks would show."""
from ..contenders import ECHO_SERVERS, LIBUV, RAW_LOOP, RINGLET
from ..methods import figure_in_turns
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most

# Title, threads, and the most CPU that ringlet may use relative to libuv.
_CASES = (("1 thread", 1, 1.25), ("2 threads", 2, 1.75))


def run(settings: Settings) -> Report:
    caption = ("Server CPU per 64-byte echo at a steady 1,000 messages/s over 16 connections, "
               "relative to libuv with a loop per thread; lower is better.")
    columns, targets = [], []
    for title, threads, limit in _CASES:
        placement = pinned(threads)
        servers = [server for server in ECHO_SERVERS if threads == 1 or server != RAW_LOOP]
        cpu = figure_in_turns(settings, servers, placement, "--conns 16 --rate 1000",
                              "server_cpu_ns_per_msg", turn_seconds=0.35)
        caption += f" {placement.description}"
        columns.append(Column(title, cpu, "ns", LIBUV))
        targets.append(ratio_at_most(f"{title}, ringlet at most {limit}x libuv",
                                     cpu, RINGLET, [LIBUV], limit))
    return Report(caption, columns, targets)
