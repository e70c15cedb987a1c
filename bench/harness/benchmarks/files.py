"""Reading blocks of a file, from the page cache and from the device."""
from ..contenders import FILE_PROGRAMS, LIBUV_FILES, RINGLET
from ..report import Column, Report
from ..settings import Settings
from ..targets import speedup_at_least
from ..workloads import Workload, time_on_one_thread

# Title, workload, and the speed-up to reach. Whether handing a read to libuv's pool is cheaper on
# the same core or on another depends on the machine, so both count.
_CASES = (("Cached, one at a time, 1 core", Workload("cached-reads", 20_000), 10),
          ("Cached, one at a time, 2 cores", Workload("cached-reads", 20_000, spare_cores=1), 10),
          ("O_DIRECT, 64 at a time, 2 cores", Workload("direct-reads", 16_000, spare_cores=1), 2))


def run(settings: Settings) -> Report:
    columns, targets = [], []
    for title, workload, goal in _CASES:
        time = time_on_one_thread(settings, workload, FILE_PROGRAMS)
        columns.append(Column(title, time, "ns", LIBUV_FILES, as_speedup=True))
        targets.append(speedup_at_least(f"{title}, ringlet at least {goal}x as fast as libuv",
                                        time, RINGLET, [LIBUV_FILES], goal))
    return Report("Speed of scattered 4 KiB reads from a 64 MiB file in the build directory, on "
                  "one worker or loop, relative to libuv, and the time per read; a higher ratio is "
                  "better. libuv's pool has a thread for each read in flight.",
                  columns, targets, transposed=True)
