"""Serving files from the page cache, on one thread."""
from ..contenders import NGINX, NGINX_COPYING, RINGLET, RINGLET_HTTP_SERVERS
from ..methods import SlicedLoad, cpu_in_slices, figure_in_turns
from ..placement import pinned
from ..report import Column, Report
from ..settings import Settings
from ..sites import LARGE_PAGE, SMALL_PAGE, on_a_site
from ..targets import ratio_at_least, ratio_at_most

_RIVALS = (NGINX, NGINX_COPYING)
_SMALL = SlicedLoad(f"--conns 64 --http {SMALL_PAGE.path}", slices=30)
_LARGE = SlicedLoad(f"--conns 2 --http {LARGE_PAGE.path}", slice_seconds=0.1, slices=8)


def run(settings: Settings) -> Report:
    placement = pinned(threads=1)
    with on_a_site((*RINGLET_HTTP_SERVERS, *_RIVALS)) as servers:
        small, large = (cpu_in_slices(settings, servers, placement, load)
                        for load in (_SMALL, _LARGE))
        rate = figure_in_turns(settings, servers, placement, _LARGE.flags, "msgs_per_s", 0.3)
    return Report(
        "Server CPU per file, where lower is better, and files per second, both relative to nginx "
        "with sendfile and its cache of open files. The small file goes to 64 connections and the "
        "large one to 2. Over loopback the receiver's core does part of the sending, so the rate "
        f"counts too. {placement.description}",
        [Column("4 KiB, CPU", small, "ns", NGINX), Column("10 MiB, CPU", large, "ns", NGINX),
         Column("10 MiB, rate", rate, "/s", NGINX)],
        [ratio_at_most("4 KiB, ringlet's CPU no higher than nginx's", small, RINGLET, _RIVALS, 1),
         ratio_at_most("10 MiB, ringlet's CPU no higher than nginx's", large, RINGLET, _RIVALS, 1),
         ratio_at_least("10 MiB, ringlet's rate no lower than nginx's", rate, RINGLET, NGINX, 1)])
