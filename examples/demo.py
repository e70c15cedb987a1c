"""Runs five cluster-servers under load, kills one, and checks that the others get over it."""

import argparse
import contextlib
import http.client
import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

RATES = {"ada": 100, "bob": 150, "cyd": 200, "dee": 250, "eve": 300}  # Requests a second.
MODES = "work-stealing", "leader-followers"
TOLERANCE = 0.05
PATIENCE = 60  # Seconds for each step.

# A handler that raised could strike between the start of a process and the note to end it.
signals: list[int] = []


class Failure(Exception):
    pass


def pause(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not signals and time.monotonic() < deadline:
        time.sleep(0.02)
    if signals:
        raise Failure("interrupted")


def wait_until(what: str, holds: Callable[[], object], every: float = 0.05) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"waited {PATIENCE} s in vain until {what}")
        pause(every)


class Server:
    def __init__(self, program: Path, name: str, mode: str, seed: str | None) -> None:
        self.name = name
        self.mode = mode
        self.http_address = ""
        self.events: list[dict[str, Any]] = []
        self.answered = 0
        self.process = subprocess.Popen(
            [str(program), "--name", name, "--mode", mode, "--threads", "3", "--port", "0",
             "--bind", "127.0.0.1:0", "--json", *(["--join", seed] if seed else [])],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        threading.Thread(target=self.read_events, daemon=True).start()

    def read_events(self) -> None:
        assert self.process.stdout
        self.http_address = self.process.stdout.readline().rpartition(" ")[2].strip()
        for line in self.process.stdout:
            self.events.append(json.loads(line))

    def expect(self, event: str, subject: str) -> dict[str, Any]:
        def found() -> list[dict[str, Any]]:
            if self.process.poll() is not None:
                raise Failure(f"{self.name} exited with status {self.process.returncode}")
            return [each for each in self.events
                    if each["event"] == event and each.get("subject") == subject]
        wait_until(f"{self.name} said '{event} {subject}'", found)
        return found()[0]

    def connect(self) -> contextlib.closing[http.client.HTTPConnection]:
        return contextlib.closing(http.client.HTTPConnection(self.http_address, timeout=PATIENCE))

    def ask(self, method: str, path: str, body: str | None = None) -> bytes:
        with self.connect() as connection:
            connection.request(method, path, body)
            answer = connection.getresponse()
            if answer.status >= 300:
                raise Failure(f"{self.name} answered {answer.status} to {method} {path}")
            return answer.read()

    def status(self) -> Any:
        return json.loads(self.ask("GET", "/status"))

    def load(self) -> None:
        """Sends requests at an even pace, and counts the answers, until the server has gone."""
        with contextlib.suppress(OSError, http.client.HTTPException), self.connect() as connection:
            due = time.monotonic()
            while True:
                connection.request("GET", "/work")
                self.answered += connection.getresponse().read() == b"303 primes\n"
                now = time.monotonic()
                due = max(due + 1 / RATES[self.name], now - 0.1)
                time.sleep(max(due - now, 0))


def stop(servers: list[Server]) -> None:
    for server in servers:
        server.process.terminate()
    for server in servers:
        try:
            server.process.wait(10)
        except subprocess.TimeoutExpired:
            server.process.kill()
            server.process.wait()


def start(program: Path, servers: list[Server]) -> None:
    seed = None
    for index, name in enumerate(RATES):
        server = Server(program, name, MODES[index % 2], seed)
        servers.append(server)
        seed = server.expect("ready", name)["addr"]
        print(f"  {name}  http://{server.http_address}/  {server.mode}")
    for server in servers:
        for name in RATES:
            server.expect("join", name)


def compare_with_truth(live: list[Server]) -> None:
    """Prints a row a second, at least five, until every member's estimate is right."""
    print("  counted " + "".join(f"{server.name:>10} " for server in live))
    counts: list[tuple[float, int]] = []

    def all_are_right() -> bool:
        counts.append((time.monotonic(), sum(server.answered for server in live)))
        if len(counts) == 1:
            return False
        # Over two seconds, as the servers count.
        (then, before), (now, after) = counts[-3:][0], counts[-1]
        truth = (after - before) / (now - then)
        rates = [server.status()["rate"] for server in live]
        print(f"  {truth:7,.0f} " + "".join(
            f"{rate['sum']:10,.0f}{' ' if rate['settled'] else '~'}" for rate in rates))
        return len(counts) > 5 and all(
            rate["count"] == len(live) and abs(rate["sum"] - truth) < TOLERANCE * truth
            for rate in rates)

    wait_until(f"every estimate was within {TOLERANCE:.0%} of the count", all_are_right, every=1)
    print(f"All {len(live)} estimates are within {TOLERANCE:.0%} of the count.")


def broadcast(live: list[Server], text: str) -> None:
    live[-1].ask("POST", "/broadcast", text)
    wait_until("every member had the broadcast", lambda: all(
        text in [each["text"] for each in server.status()["messages"]] for server in live))
    print(f"A POST of '{text}' to {live[-1].name} has reached all {len(live)}.")


def demonstrate(program: Path, servers: list[Server]) -> None:
    print("Five servers, which know of each other only by gossip:")
    start(program, servers)
    print(f"\nWatch at http://{servers[0].http_address}/\n")
    broadcast(servers, "Hello, cluster")

    print("\nEach gets another load. Requests a second in the whole cluster, as the clients count\n"
          "them and as each member estimates them by push-sum (~ means not settled):")
    for server in servers:
        threading.Thread(target=server.load, daemon=True).start()
    compare_with_truth(servers)

    *survivors, victim = servers
    print(f"\nKilling {victim.name}, which served {RATES[victim.name]} a second, with SIGKILL.")
    victim.process.kill()
    killed = time.time()
    compare_with_truth(survivors)
    for server in survivors:
        noticed = server.expect("fail", victim.name)["ms"] / 1000
        print(f"  {server.name} knew after {noticed - killed:.1f} s that {victim.name} had failed")
    broadcast(survivors, f"Carrying on without {victim.name}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("program", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--keep", action="store_true", help="keep it running until Ctrl-C")
    options = parser.parse_args()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda caught, _: signals.append(caught))

    servers: list[Server] = []
    try:
        demonstrate(options.program, servers)
        if options.keep:
            print(f"\nIt keeps running at http://{servers[0].http_address}/ until Ctrl-C.")
            while not signals:
                time.sleep(0.1)
    except (Failure, OSError, http.client.HTTPException) as error:
        if signals:
            return 128 + signals[0]
        sys.exit(f"demo: {error}")
    finally:
        stop(servers)

    for server in servers[:-1]:
        if server.process.returncode != 0:
            sys.exit(f"demo: {server.name} exited with status {server.process.returncode}")
    print("\nThe others have left the cluster, and exited with status 0.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
