"""Running the load generator against a server."""
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .processes import Figures, Process, read_figures, spawn
from .servers import Server


@dataclass(frozen=True)
class Generator:
    server: Server
    process: Process

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def is_finished(self) -> bool:
        return self.process.poll() is not None

    def figures(self) -> Figures:
        """Lets the generator run to its end, and returns what it measured."""
        self.resume()
        return read_figures(self.process, f"the load generator for {self.server.name}")


@contextmanager
def connected(build: Path, server: Server, load: str, warmup: float,
              seconds: float) -> Iterator[Generator]:
    """A generator that has made its connections and is paused. Its clock starts on resuming."""
    flags = (f"--port {server.port} --pid {server.pid} --warmup {warmup:.3f} "
             f"--seconds {seconds:.3f} --timeout 30 --pause {load}").split()
    if server.placement.shares_cores:
        flags.append("--sleep")
    command = [str(build / "bench/loadgen/loadgen"), *flags]
    with spawn(command, server.placement.generator_cores) as process:
        generator = Generator(server, process)
        event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if event is not None and event.si_code != os.CLD_STOPPED:
            generator.figures()  # Raises, with the status that it failed with.
        yield generator


def run_load(build: Path, server: Server, load: str, warmup: float, seconds: float) -> Figures:
    with connected(build, server, load, warmup, seconds) as generator:
        return generator.figures()
