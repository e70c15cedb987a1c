"""What each public operation costs that no other benchmark times."""
from collections.abc import Sequence
from dataclasses import dataclass

from ..contenders import BARE_CALLS, RINGLET, RINGLET_OPERATIONS, TOKIO_TOOLKIT, Contender
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..sites import temporary_site
from ..targets import Target, ratio_at_most
from ..workloads import Workload, costs

PEER, FLOOR, BOTH = (TOKIO_TOOLKIT,), (BARE_CALLS,), (TOKIO_TOOLKIT, BARE_CALLS)


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    count: int
    others: Sequence[Contender] = ()  # The first is the baseline.
    spare_cores: int = 0


# A count is a multiple of whatever its workload divides it by: see common/operations.hpp.
ROWS = (
    Row("call", "awaited task", 3_000_000, PEER),
    Row("generator", "value", 3_000_000, FLOOR),
    Row("shield", "task", 300_000, PEER),
    Row("named", "task", 300_000),
    Row("with-priority", "task", 300_000),
    Row("with-stop-token", "task that yields", 150_000, PEER),
    Row("from-callback", "call", 300_000, PEER),
    Row("when-any", "race of two", 150_000, PEER),
    Row("when-all-small", "child of 7 that yields", 210_000, PEER),
    Row("group-small", "member of 7", 210_000, PEER),
    Row("group-limited", "member, 7 at a time", 210_000, PEER),
    Row("stop", "sleeping task", 90_000, PEER),
    Row("sleep", "millisecond", 70, PEER),
    Row("interval", "millisecond", 70, PEER),
    Row("reduce", "iteration", 29_000_000, FLOOR),
    Row("reduce-small", "iteration of 2,900", 29_000_000, FLOOR),
    Row("select-ready", "item", 330_000, PEER),
    Row("select-waiting", "item", 150_000, PEER),
    Row("semaphore", "turn", 230_000, PEER),
    Row("event", "round trip", 230_000, PEER),
    Row("oneshot", "channel", 450_000, PEER),
    Row("watch", "value for one of 7", 350_000, PEER),
    Row("broadcast-channel", "item for one of 7", 350_000, PEER),
    Row("block-on", "call", 1_900, PEER, spare_cores=1),
    Row("foreign-spawn", "task", 90_000, PEER, spare_cores=1),
    Row("foreign-send", "item", 45_000, PEER, spare_cores=1),
    Row("start-stop", "runtime", 90, PEER, spare_cores=1),
    Row("metrics", "scrape", 3_000),
    Row("log", "line", 70_000),
    Row("unix-round-trip", "173 B each way", 7_000, BOTH),
    Row("byte-round-trip", "1 B each way", 3_000, PEER),
    Row("vectored", "send of two pieces", 19_000, PEER),
    Row("lines", "line", 450_000, PEER),
    Row("frames", "frame", 450_000, PEER),
    Row("datagram", "datagram", 11_000, BOTH),
    Row("tcp-connect", "connection", 1_100, PEER),
    Row("unix-connect", "connection", 2_300, PEER),
    Row("resolve-numeric", "look-up", 130_000, BOTH),
    Row("resolve-localhost", "look-up", 900, BOTH),
    Row("send-file", "301 KiB", 450, PEER),
    Row("file-open", "file", 3_000, BOTH),
    Row("file-stat", "file", 3_000, BOTH),
    Row("file-write", "2,900 B", 3_000, BOTH),
    Row("file-read", "301 KiB", 1_300, FLOOR),
    Row("file-replace", "synced file", 30, BOTH),
    Row("pipe", "173 B", 19_000, FLOOR),
    Row("process", "child", 50, BOTH),
    Row("signal", "signal", 5_000, PEER),
    Row("tls-round-trip", "173 B each way", 5_000, FLOOR),
    Row("tls-transfer", "KiB", 48_000, FLOOR),
    Row("http-post", "2,900 B body", 5_000, FLOOR),
    Row("http-post-large", "301 KiB body", 300, FLOOR),
    Row("http-streamed", "piece", 19_000, FLOOR),
    Row("gossip-send", "message", 5_000, FLOOR),
    Row("gossip-reliable", "message", 300),
)


def cost_column(title: str, cpu: Samples, others: Sequence[Contender]) -> Column:
    return Column(title, cpu, "ns", others[0] if others else None)


def level_with_peer(title: str, cpu: Samples, others: Sequence[Contender]) -> list[Target]:
    """Judges whichever variant of ringlet costs most. A floor is nothing to reach."""
    peers = [other for other in others if other != BARE_CALLS]
    ran = [variant for variant in RINGLET_OPERATIONS if variant.name in cpu] or [RINGLET]
    worst = ran[0] if len(ran) == 1 else max(ran, key=lambda variant: cpu.median(variant.name))
    return [ratio_at_most(f"{title}, {worst.name} no costlier than {peer.name}",
                          cpu, worst, [peer], 1) for peer in peers]


def run(settings: Settings, rows: Sequence[Row] = ROWS) -> Report:
    columns, targets = [], []
    with temporary_site() as site:
        for row in rows:
            workload = Workload(row.name, row.count, row.spare_cores)
            [rounds] = costs(settings, [(workload, 1)], row.others, site)
            cpu = Samples.of(rounds, "cpu_ns_per_op")
            columns.append(cost_column(f"{row.name}: {row.unit}", cpu, row.others))
            targets += level_with_peer(row.name, cpu, row.others)
    return Report("CPU time for each operation on one worker, relative to Tokio or else to the "
                  "floor; lower is better. The floor, posix, is a plain loop or the bare calls on "
                  "a thread that never waits. Both ends of a socket are in the process, and count.",
                  columns, targets, transposed=True)
