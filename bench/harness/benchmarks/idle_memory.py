"""What a connection costs while nothing happens on it."""
from pathlib import Path

from ..contenders import ECHO_SERVERS, RINGLET, TOKIO, Contender
from ..generators import run_load
from ..placement import pinned
from ..processes import Figures
from ..report import Column, Report
from ..samples import Samples
from ..servers import serving
from ..settings import Settings
from ..targets import figure_at_most


def run(settings: Settings) -> Report:
    rounds = [{server.name: _measure(settings.build, server) for server in order}
              for order in settings.schedule(ECHO_SERVERS)]
    growth = Samples.of(rounds, "server_rss_bytes_per_conn")
    return Report(
        "Growth in a fresh one-thread server's resident memory, for each of 10,000 connections "
        "that echo once and fall silent, relative to Tokio; lower is better. Pool buffers count "
        "when first touched, which the raw loop does at start-up. Kernel memory does not count.",
        [Column("Per connection", growth, "B", TOKIO),
         Column("Whole process", Samples.of(rounds, "server_rss_kib"), "KiB")],
        [figure_at_most("ringlet at most 600 B per connection", growth, RINGLET, 600, "B")])


def _measure(build: Path, contender: Contender) -> Figures:
    with serving(build, contender, pinned(threads=1)) as server:
        return run_load(build, server, "--conns 10000 --idle", warmup=0, seconds=0.2)
