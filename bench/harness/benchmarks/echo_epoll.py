"""CPU per small echo where io_uring is forbidden."""
from ..contenders import LIBUV, RINGLET, RINGLET_EPOLL
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    cpu = cpu_in_slices(settings, (RINGLET, RINGLET_EPOLL, LIBUV), placement,
                        SlicedLoad("--conns 64"))
    return Report("Server CPU per 64-byte echo on the epoll driver, beside the default driver and "
                  f"relative to libuv; lower is better. {placement.description}",
                  [Column("64 connections", cpu, "ns", LIBUV)],
                  [ratio_at_most("ringlet on epoll no higher than libuv",
                                 cpu, RINGLET_EPOLL, [LIBUV], 1)])
