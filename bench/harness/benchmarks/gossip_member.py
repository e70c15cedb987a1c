"""What a process with one member costs: its memory, and its CPU for each ping."""
import re
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from ..clusters import Cluster, started
from ..contenders import BARE_ACKS, GOSSIP_PEERS, MEMBERLIST, RINGLET_GOSSIP, Contender
from ..placement import pinned
from ..processes import Figures, cpu_ns, read_figures, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import ratio_at_most, speedup_at_least

_RATE = 5_000
_PINGS_PER_TURN = 2_400
_TURNS = 5
_BURSTS = {1: "one at a time", 16: "16 at a time"}


def run_pings(settings: Settings) -> Report:
    columns, targets = [], []
    for burst, shape in _BURSTS.items():
        cpu = Samples([_cpu_in_turns(settings.build, order, burst)
                       for order in settings.schedule((*GOSSIP_PEERS, BARE_ACKS))])
        columns.append(Column(shape.capitalize(), cpu, "µs", MEMBERLIST, as_speedup=True))
        targets.append(speedup_at_least(f"5x less CPU per ping, {shape}", cpu, RINGLET_GOSSIP,
                                        [MEMBERLIST], 5))
    return Report(f"CPU for each ping answered, at {_RATE:,} a second; a higher ratio is better. "
                  "The member has one core and the generator, which verifies every ack, another. "
                  "`posix` is the kernel's floor: a blocking `recvfrom` and a `sendto`.",
                  columns, targets)


def run_memory(settings: Settings) -> Report:
    rounds = [{peer.name: _memory(settings.build, peer) for peer in order}
              for order in settings.schedule(GOSSIP_PEERS)]
    ages = {age: Samples.of(rounds, age) for age in ("fresh", "in use")}
    return Report("Anonymous resident memory of a process with one member and default threads: two "
                  f"seconds after its start, and after {_PINGS_PER_TURN:,} pings, which give Go's "
                  "heap its working size; lower is better.",
                  [Column(age.capitalize(), kib, "KiB", MEMBERLIST) for age, kib in ages.items()],
                  [ratio_at_most(f"Half the memory, {age}", kib, RINGLET_GOSSIP, [MEMBERLIST], 0.5)
                   for age, kib in ages.items()])


def _cpu_in_turns(build: Path, peers: list[Contender], burst: int) -> Figures:
    with ExitStack() as stack:
        members = [stack.enter_context(started(build, peer, 1, cores=pinned(1).server_cores))
                   for peer in peers]
        turns = [[_cpu_per_ping(build, member, burst) for member in members] for _ in range(_TURNS)]
    return {peer.name: statistics.median(values) for peer, values in zip(peers, zip(*turns))}


def _cpu_per_ping(build: Path, member: Cluster, burst: int) -> float:
    command = [build / BARE_ACKS.program, "ask", member.port, member.name, _RATE, burst,
               _PINGS_PER_TURN]
    before = cpu_ns(member.process.pid)
    with spawn(list(map(str, command)), pinned(1).generator_cores) as generator:
        pings = read_figures(generator, f"pinging {member.contender.name}")["pings"]
    return (cpu_ns(member.process.pid) - before) / 1000 / pings


def _memory(build: Path, peer: Contender) -> Figures:
    with started(build, peer, 1) as member:
        time.sleep(2)
        fresh = _anonymous_kib(member)
        _cpu_per_ping(build, member, burst=16)
        return {"fresh": fresh, "in use": _anonymous_kib(member)}


def _anonymous_kib(member: Cluster) -> float:
    totals = Path(f"/proc/{member.process.pid}/smaps_rollup").read_text()
    return float(re.findall(r"^Anonymous:\s*(\d+) kB", totals, re.MULTILINE)[0])
