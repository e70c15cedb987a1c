"""What leader/followers mode costs, beside work stealing and Asio's shared io_context."""
from ..contenders import (ASIO, RINGLET, RINGLET_LF, RINGLET_LF_AFTER, RINGLET_LF_BEFORE,
                          RINGLET_LF_TWO_LEADERS)
from ..methods import SlicedLoad, cpu_in_slices
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_most

_LOAD = SlicedLoad("--conns 64")
_SERVERS = (RINGLET, RINGLET_LF, RINGLET_LF_BEFORE, RINGLET_LF_AFTER, ASIO)


def run(settings: Settings) -> Report:
    one_thread, two_threads = pinned(threads=1), pinned(threads=2)
    one = cpu_in_slices(settings, _SERVERS, one_thread, _LOAD)
    two = cpu_in_slices(settings, (*_SERVERS, RINGLET_LF_TWO_LEADERS), two_threads, _LOAD)
    return Report(
        "Server CPU per 64-byte echo on 64 connections, relative to work stealing (ringlet); lower "
        "is better. ringlet-lf has one leader, which hands over when that pays. "
        f"{one_thread.description} {two_threads.description}",
        [Column("1 thread", one, "ns", RINGLET), Column("2 threads", two, "ns", RINGLET)],
        [ratio_at_most("1 thread, ringlet-lf within 15% of work stealing",
                       one, RINGLET_LF, [RINGLET], 1.15),
         ratio_at_most("2 threads, ringlet-lf within 15% of work stealing",
                       two, RINGLET_LF, [RINGLET], 1.15),
         ratio_at_most("2 threads, ringlet-lf below Asio's shared io_context",
                       two, RINGLET_LF, [ASIO], 1)])
