"""Agents on hosts of their own, with real firewalls. Meson starts this under unshare."""

import itertools
import os
import re
import subprocess
import sys

import cluster

IP = os.environ["IP"]
NFT = os.environ["NFT"]
KEY = cluster.new_key()
numbers = itertools.count(1)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Host:
    """A network namespace on the bridge, which lasts as long as its first process."""

    def __init__(self, test):
        number = next(numbers)
        self.name, self.ip = f"host{number}", f"10.77.0.{number}"
        holder = cluster.Process(test, ["unshare", "--net", "sh", "-c", "echo made && exec cat"])
        holder.wait_for_line("made")
        pid = str(holder.process.pid)
        self.inside = ["nsenter", "--target", pid, "--net"]

        run(IP, "link", "add", "name", self.name, "type", "veth", "peer", "name", "eth0",
            "netns", pid)
        run(IP, "link", "set", "dev", self.name, "master", "hub", "up")
        run(*self.inside, IP, "address", "add", self.ip + "/24", "dev", "eth0")
        run(*self.inside, IP, "link", "set", "dev", "eth0", "up")
        run(*self.inside, IP, "link", "set", "dev", "lo", "up")
        self.nft("add table ip wall; add chain ip wall in { type filter hook input priority 0; }")

    def nft(self, commands):
        return run(*self.inside, NFT, commands)

    def block(self, other, action):
        self.nft(f"add rule ip wall in ip saddr {other.ip} {action}")

    def blocked_packets(self):
        return sum(map(int, re.findall(r"packets (\d+)", self.nft("list chain ip wall in"))))


class Firewalls(cluster.ClusterTest):
    def start(self, count):
        hosts = [Host(self) for _ in range(count)]
        for host, self.mode in zip(hosts, itertools.cycle(["work-stealing", "leader-followers"])):
            host.agent = self.agent(host.name, prefix=host.inside, bind=host.ip + ":7946",
                                    join=hosts[0].ip + ":7946", key=KEY).ready()
        for host, other in itertools.permutations(hosts, 2):
            host.agent.expect("join", subject=other.name)
        return hosts

    def assert_one_cluster(self, hosts):
        names = sorted(host.name for host in hosts)
        cluster.poll(lambda: all(host.agent.members() == names for host in hosts))

    def test_a_partition_heals_with_nobody_calling_join(self):
        hosts = self.start(4)
        west, east = hosts[:2], hosts[2:]
        across = [*itertools.product(west, east), *itertools.product(east, west)]
        for host, other in across:
            host.block(other, "drop")
        for host, other in across:
            host.agent.expect("fail", subject=other.name)

        for host in hosts:
            host.nft("flush chain ip wall in")
        for host, other in across:
            host.agent.expect("join", 2, subject=other.name)
        self.assert_one_cluster(hosts)

    def test_an_address_beyond_loopback_needs_a_key_or_the_choice_of_plaintext(self):
        host = Host(self)
        there = {"prefix": host.inside, "bind": "0.0.0.0:7946"}
        advertise = ["--advertise", host.ip + ":7946"]
        self.assert_fails(self.agent("a", *advertise, **there), "--key-file or --plaintext")
        agent = self.agent("a", *advertise, "--plaintext", **there).ready()
        self.assertEqual(agent.address, host.ip + ":7946")

    def assert_rejections_kill_nobody(self, count):
        hosts = self.start(count)
        walled, rejected = hosts[-2:]
        walled.block(rejected, "meta l4proto tcp counter reject with tcp reset")
        walled.block(rejected, "reject")

        # Each of these ends a probe that got no direct answer.
        cluster.poll(lambda: walled.blocked_packets() >= 5)
        self.assert_one_cluster(hosts)
        for host in hosts:
            self.assertEqual(host.agent.events("fail"), [], host.agent)

    def test_a_firewall_that_rejects_one_member_kills_nobody_of_three(self):
        self.assert_rejections_kill_nobody(3)

    def test_a_firewall_that_rejects_one_member_kills_nobody_of_four(self):
        self.assert_rejections_kill_nobody(4)


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("This changes the network: run it with 'meson test', which isolates it.")
    run(IP, "link", "add", "name", "hub", "up", "type", "bridge")
    cluster.main()
