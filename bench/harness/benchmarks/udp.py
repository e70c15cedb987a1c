"""Moving many datagrams over loopback."""
from ..contenders import PLAIN_UDP, RINGLET, UDP_PROGRAMS
from ..report import Column, Report
from ..settings import Settings
from ..targets import speedup_at_least
from ..workloads import Workload, time_on_one_thread


def run(settings: Settings) -> Report:
    time = time_on_one_thread(settings, Workload("bulk", 96_000), UDP_PROGRAMS)
    return Report("Speed of sending and receiving datagrams of 1,200 bytes on one core, 48 at a "
                  "time, relative to one `send` and one `recv` for each, and the time per "
                  "datagram; a higher ratio is better. ringlet uses GSO and GRO.",
                  [Column("Bulk", time, "ns", PLAIN_UDP, as_speedup=True)],
                  [speedup_at_least("ringlet at least 5x as fast as one system call per packet",
                                    time, RINGLET, [PLAIN_UDP], 5)])
