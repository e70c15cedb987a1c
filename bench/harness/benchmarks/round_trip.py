"""How fast one connection can go back and forth, which is mostly the cost of waking."""
from ..contenders import ECHO_SERVERS, LIBUV, RINGLET
from ..methods import figure_in_turns
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..targets import ratio_at_least


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    rate = figure_in_turns(settings, ECHO_SERVERS, placement, "--conns 1", "msgs_per_s",
                           turn_seconds=0.25)
    return Report("64-byte round trips on one connection, relative to libuv; higher is better. "
                  f"{placement.description}",
                  [Column("Round trips", rate, "per s", LIBUV)],
                  [ratio_at_least("ringlet at least 1.8x libuv", rate, RINGLET, LIBUV, 1.8)])
