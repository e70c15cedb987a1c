"""Runs the echo server under a load that verifies every byte, in both scheduling modes."""

import json
import subprocess
import sys
from pathlib import Path

CONNECTIONS = 256
SECONDS = 2


def demonstrate(build: Path, mode: str) -> None:
    command = [str(build / "examples/echo-server"), "--port", "0", "--mode", mode]
    print(f"\n$ {' '.join(command)}", flush=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            greeting = server.stdout.readline()
            if not greeting:
                sys.exit("demo: the server did not start")
            print(greeting, end="", flush=True)
            load = json.loads(subprocess.check_output([
                str(build / "bench/loadgen/loadgen"), "--port", greeting.rsplit(":")[-1].strip(),
                "--pid", str(server.pid), "--conns", str(CONNECTIONS), "--seconds", str(SECONDS),
                "--sleep"]))
        finally:
            server.terminate()
    print(f"{load['msgs']:,} messages on {CONNECTIONS} connections came back intact: "
          f"{load['msgs_per_s']:,.0f} a second, "
          f"for {load['server_cpu_ns_per_msg'] / 1000:.1f} µs of the server's CPU each")
    print(f"after SIGTERM it exited with status {server.returncode}")
    if server.returncode != 0:
        sys.exit(1)


if __name__ == "__main__":
    for each in "work-stealing", "leader-followers":
        demonstrate(Path(sys.argv[1]), each)
