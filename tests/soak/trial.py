"""Three peers in one mode, put through rounds of faults with a check-point after each."""

import argparse
import asyncio
import collections
import contextlib
import random
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path

import growth
from peers import LOOPBACK, ROLES, Failure, Hang, Peer, Readings, reserved_port

PORTS_PER_PEER = 4
FLOOD = 160  # More connections than the cramped peer has descriptors.
REFUSED = "fault: accepts without a descriptor"


def is_count(name: str) -> bool:
    return ": " in name


class Trial:
    def __init__(self, options: argparse.Namespace, mode: str, folder: Path) -> None:
        self.options = options
        self.mode = mode
        self.folder = folder
        self.luck = random.Random(f"{options.seed} {mode}")
        self.peers = [Peer(index, folder / f"{mode}-{role}.log", options.patience)
                      for index, role in enumerate(ROLES)]
        self.steady, self.cramped, self.mortal = self.peers
        self.ports: list[int] = []
        self.own_counts: collections.Counter[str] = collections.Counter()
        self.check_points: dict[Peer, list[Readings]] = {self.steady: [], self.cramped: []}
        self.rounds = 0
        # The usual length of a fault. Long ones get a peer declared dead.
        self.beat = min(max(options.seconds / 200, 0.15), 1.0)

    def counts(self) -> Readings:
        total = self.own_counts.copy()
        for peer in self.peers:
            total.update({name: value for name, value in peer.last.items() if is_count(name)})
        return total

    def missing(self) -> list[str]:
        return [name for name, value in self.counts().items()
                if value == 0 and not name.startswith("seen")]

    async def tell_all(self, command: str) -> None:
        for peer in self.peers:
            await peer.tell(command)

    async def until(self, what: str, obstacles: Callable[[], list[str]]) -> None:
        deadline = time.monotonic() + self.options.patience
        pause = 0.01
        while True:
            await self.tell_all("read")
            if not obstacles():
                return
            if time.monotonic() > deadline:
                raise Hang(f"waited in vain for {what}: {'; '.join(obstacles())}")
            await asyncio.sleep(pause := min(2 * pause, 0.2))

    async def linger(self) -> None:
        await asyncio.sleep(self.luck.uniform(0, 2 * self.beat))

    async def start(self, peer: Peer) -> None:
        arguments = [self.options.build / "tests/soak/soak-peer", self.mode, self.folder,
                     peer.index, peer.lives, round(self.options.pause * 1000),
                     self.luck.getrandbits(63), *self.ports]
        await peer.start([str(each) for each in arguments], self.options.driver)

    async def stop_one(self) -> None:
        peer = self.luck.choice(self.peers)
        peer.signal(signal.SIGSTOP)
        await self.linger()
        peer.signal(signal.SIGCONT)
        self.own_counts["fault: peers stopped"] += 1

    async def restart_mortal(self) -> None:
        await self.tell_all(f"doubt {self.mortal.index}")
        if self.rounds % 4 == 3:
            await self.mortal.shut_down()
            self.own_counts["seen: shutdowns under load"] += 1
        else:
            status = await self.mortal.kill()
            if status != -signal.SIGKILL:
                raise self.mortal.ended(status or 0)
            self.own_counts["fault: peers killed"] += 1
        self.own_counts.update({k: v for k, v in self.mortal.last.items() if is_count(k)})
        self.mortal.last = {}
        await self.linger()
        await self.start(self.mortal)
        await self.mortal.tell("go")
        for peer in (self.steady, self.cramped):
            await peer.tell(f"trust {self.mortal.index}")

    async def exhaust_descriptors(self) -> None:
        before = (await self.cramped.tell("read"))[REFUSED]
        echo_port = self.ports[PORTS_PER_PEER * self.cramped.index]
        with contextlib.ExitStack() as idlers:
            for _ in range(FLOOD):
                idler = idlers.enter_context(socket.socket())
                idler.setblocking(False)
                idler.connect_ex((LOOPBACK, echo_port))
            await self.until("descriptors to run out",
                             lambda: ["some are left"] * (self.cramped.last[REFUSED] == before))
            await self.linger()

    async def see_progress(self) -> None:
        before = {peer: await peer.tell("read") for peer in self.peers}
        await self.linger()
        await self.until("progress", lambda: [
            f"{peer.name} has no new {name.removeprefix('load: ')}"
            for peer in self.peers for name, value in before[peer].items()
            if name.startswith("load") and peer.last[name] == value])

    def lonely(self) -> list[str]:
        return [f"{peer.name} sees {peer.last['members']} members"
                for peer in self.peers if peer.last["members"] != len(self.peers)]

    def disagreements(self, losses: dict[Peer, int]) -> list[str]:
        found = self.lonely()
        for peer in self.peers:
            if not peer.last["state"] == peer.last["mirror"] == self.steady.last["state"]:
                found.append(f"{peer.name} has another state")
            found += [f"{peer.name} lacks a broadcast of {sender.name}" for sender in self.peers
                      if peer.last[f"heard {sender.index}"] != sender.last["sent"]
                      and peer.last["losses"] == losses[peer]]
        return found

    async def check_point(self) -> None:
        await self.tell_all("pause")
        await self.until("the sessions to end", lambda: [
            f"{peer.name} has {peer.last['busy']}" for peer in self.peers if peer.last["busy"]])
        await self.until("the members to find each other", self.lonely)
        losses = {peer: peer.last["losses"] for peer in self.peers}
        await self.tell_all("mark")
        await self.until("gossip to converge", lambda: self.disagreements(losses))
        await self.until("resources to be given back", lambda: [
            f"{peer.name} has {text}" for peer, earlier in self.check_points.items()
            for text in growth.excess(earlier, peer.last)])
        for peer, earlier in self.check_points.items():
            earlier.append(await peer.tell("trim"))
            if self.options.verbose:
                shown = (f"{name} {peer.last[name]}" for name in [*growth.STEP, *growth.LEEWAY])
                print(f"{self.mode}, round {self.rounds}, {peer.name}:", *shown, flush=True)

    async def play_round(self) -> None:
        await self.tell_all("go")
        faults = [self.stop_one, self.restart_mortal, self.exhaust_descriptors]
        self.luck.shuffle(faults)
        for fault in faults:
            await self.linger()
            await fault()
        await self.see_progress()
        await self.check_point()
        self.rounds += 1

    async def play(self) -> None:
        for peer in self.peers:
            await self.start(peer)
        end = time.monotonic() + self.options.seconds
        # A slow machine gets more time for the rarer faults.
        while time.monotonic() < end or self.rounds == 0 or self.missing():
            if self.rounds > 0 and time.monotonic() > end + self.options.patience:
                raise Failure(f"these never happened: {'; '.join(self.missing())}")
            await self.play_round()
        for peer, readings in self.check_points.items():
            if leaks := growth.leaks(readings):
                await peer.tell("describe")
                raise Failure(f"{peer.name} leaks: {'; '.join(leaks)}")

        for peer in self.peers:
            await self.tell_all(f"doubt {peer.index}")
        await self.tell_all("go")
        await asyncio.sleep(0.1)
        for peer in self.peers:
            await peer.shut_down()

    async def run(self) -> None:
        """Raises Failure. Leaves no process behind, also if it is cancelled."""
        with contextlib.ExitStack() as held:
            self.ports = [held.enter_context(reserved_port())
                          for _ in range(PORTS_PER_PEER * len(self.peers))]
            try:
                await self.play()
            except Hang:
                for peer in self.peers:
                    peer.log_state()
                await asyncio.sleep(3)
                raise
            finally:
                # All at once, or the others would log the first one's end as their failure.
                for number in (signal.SIGSTOP, signal.SIGKILL):
                    for peer in self.peers:
                        peer.signal(number)
                for peer in self.peers:
                    await peer.kill()
