"""How long the compiler takes over a small server."""
import json
import re
import resource
import shlex
import tempfile
from pathlib import Path

from ..contenders import ASIO, ASIO_SEPARATE, RINGLET
from ..placement import usable_cores
from ..processes import BenchError, spawn
from ..report import Column, Report
from ..samples import Samples
from ..settings import Settings
from ..targets import ratio_at_most

_SOURCE = Path(__file__).parents[3]
_ASIO = ["-DASIO_HAS_CO_AWAIT=1", "-DASIO_HAS_STD_COROUTINE=1",
         str(_SOURCE / "bench/peers/asio/small_server.cpp")]


def run(settings: Settings) -> Report:
    compiler = _compiler_of(settings.build)
    columns, targets = [], []
    with tempfile.TemporaryDirectory(prefix="ringlet-bench-") as folder:
        sample = Path(folder) / "sample.cpp"
        sample.write_text(_readme_sample())
        inputs = {RINGLET: [*(f"-I{_SOURCE}/{part}/include" for part in ("runtime", "net")),
                            str(sample)],
                  ASIO: _ASIO,
                  ASIO_SEPARATE: ["-DASIO_SEPARATE_COMPILATION", *_ASIO]}
        for level in ("-O2", "-O0"):
            command = [compiler, "-std=c++20", level, "-c", "-o", f"{folder}/server.o"]
            time = Samples([{each.name: _cpu_ms([*command, *inputs[each]]) for each in order}
                            for order in settings.schedule(inputs)])
            columns.append(Column(level, time, "ms", ASIO))
            targets += [ratio_at_most(f"{level}, ringlet in at most half the time of {peer.name}",
                                      time, RINGLET, [peer], 0.5) for peer in (ASIO, ASIO_SEPARATE)]
    return Report(f"CPU time of {Path(compiler).name} for the README's echo server, relative to "
                  "the same server with Asio's coroutines and only the headers that it needs; "
                  "lower is better. asio-separate leaves Asio's own functions to a library.",
                  columns, targets)


def _compiler_of(build: Path) -> str:
    try:
        commands = json.loads((build / "compile_commands.json").read_text())
    except FileNotFoundError:
        raise BenchError(f"{build} is not a Meson build directory") from None
    return next(word for word in shlex.split(commands[0]["command"])
                if not word.endswith("ccache"))


def _readme_sample() -> str:
    sample = re.search(r"```cpp\n(.*?)```", (_SOURCE / "README.md").read_text(), re.DOTALL)
    if sample is None:
        raise BenchError("the README has no C++ sample")
    return sample[1]


def _cpu_ms(command: list[str]) -> float:
    def of_children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = of_children()
    with spawn(command, usable_cores()) as process:
        if process.wait() != 0:
            raise BenchError(f"compiling {command[-1]} failed")
    return (of_children() - before) * 1000
