"""Every benchmark, by the name that selects it."""
from collections.abc import Callable
from functools import partial

from ..report import Report
from ..settings import Settings
from . import (echo, echo_shapes, fib, idle_memory, leader_followers, round_trip, slow_handler,
               steady)

Benchmark = Callable[[Settings], Report]

FULL_RUN: dict[str, Benchmark] = {
    "echo": echo.run,
    "echo-shapes": echo_shapes.run,
    "round-trip": round_trip.run,
    "steady": steady.run,
    "leader-followers": leader_followers.run,
    "slow-handler": slow_handler.run,
    "idle-memory": idle_memory.run,
    "fib": fib.run,
}

BY_NAME: dict[str, Benchmark] = FULL_RUN | {
    shape.name: partial(echo_shapes.run, shapes=[shape]) for shape in echo_shapes.SHAPES}
