"""Every benchmark, by the name that selects it."""
from collections.abc import Callable
from functools import partial

from ..report import Report
from ..settings import Settings
from . import (compile_time, echo, echo_epoll, echo_shapes, fib, files, gossip_data, gossip_failure,
               gossip_join, gossip_member, gossip_simulated, growth, http, idle_memory, kv,
               leader_followers, operations, parked, push_sum, round_trip, saturated, simulation,
               slow_handler, static_files, steady, tls, toolkit, udp)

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
    **{suite.name: partial(toolkit.run, suite=suite) for suite in toolkit.SUITES},
    "parked": parked.run,
    "saturated-echo": saturated.run_echo,
    "http": http.run,
    "static-files": static_files.run,
    "tls": tls.run,
    "saturated-http": saturated.run_http,
    "kv": kv.run,
    "files": files.run,
    "udp": udp.run,
    "echo-epoll": echo_epoll.run,
    "operations": operations.run,
    "growth": growth.run,
    "compile-time": compile_time.run,
    "simulation": simulation.run,
    "gossip-join": gossip_join.run,
    "gossip-scale": gossip_join.run_scale,
    "gossip-idle": gossip_join.run_idle,
    "gossip-crash": gossip_failure.run_crash,
    "gossip-silence": gossip_failure.run_silence,
    "gossip-pings": gossip_member.run_pings,
    "gossip-memory": gossip_member.run_memory,
    "gossip-simulated": gossip_simulated.run,
    "broadcast": gossip_data.run_broadcast,
    "state": gossip_data.run_state,
    "push-sum": push_sum.run,
}

BY_NAME: dict[str, Benchmark] = {
    **FULL_RUN,
    **{shape.name: partial(echo_shapes.run, shapes=[shape]) for shape in echo_shapes.SHAPES},
    **{case.workload.name: partial(toolkit.run, suite=suite.narrowed_to(case))
       for suite in toolkit.SUITES for case in suite.cases},
    **{f"operations:{row.name}": partial(operations.run, rows=[row]) for row in operations.ROWS},
    **{f"growth:{row.name}": partial(growth.run, rows=[row]) for row in growth.ROWS},
}
