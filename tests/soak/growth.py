"""Tells a leak from noise, in the readings of one process at its quiet check-points."""

from peers import Readings

# With no load, these come back to their lowest so far. Gossip's links and probes come and go.
LEEWAY = {"descriptors": 8, "tasks": 32, "buffers": 8}

# Caches fill ever more slowly, while a leak goes on. So the first quarter of the check-points is
# left out, and memory leaks if its lowest reading rises by this much in each of the others.
STEP = {"heap": 48 << 10, "resident": 4 << 20}
FEWEST_CHECK_POINTS = 16


def excess(earlier: list[Readings], now: Readings) -> list[str]:
    """What has not come back down."""
    lowest = {name: min(each[name] for each in [*earlier, now]) for name in LEEWAY}
    return [f"{now[name]} {name}, up from {lowest[name]}"
            for name, leeway in LEEWAY.items() if now[name] > lowest[name] + leeway]


def floors(check_points: list[Readings], name: str) -> list[int]:
    """The lowest reading in each quarter but the first."""
    count = len(check_points)
    quarters = (check_points[count * n // 4:count * (n + 1) // 4] for n in (1, 2, 3))
    return [min(each[name] for each in quarter) for quarter in quarters if quarter]


def leaks(check_points: list[Readings]) -> list[str]:
    if len(check_points) < FEWEST_CHECK_POINTS:
        return []
    found = []
    for name, step in STEP.items():
        # A sanitizer keeps freed memory on purpose.
        if name == "resident" and check_points[0]["sanitized"]:
            continue
        first, second, third = floors(check_points, name)
        if min(second - first, third - second) > step:
            found.append(f"{name} {first:,} -> {second:,} -> {third:,} bytes")
    return found
