"""The gossip agent's flags, commands and output."""

import json
import os
import pty
import signal
import subprocess

import cluster


class Agent(cluster.ClusterTest):
    def test_port_zero_picks_a_port_that_others_can_join(self):
        first = self.agent("a", bind="127.0.0.1:0").ready()
        second = self.agent("b", join=f"{self.free_address()},{first.address}").ready()
        first.expect("join", subject="b", addr=second.address, observer="a")
        self.assertEqual(second.members(), ["a", "b"])
        self.assertIsInstance(second.expect("ready")["ms"], int)

    def test_it_may_be_its_own_seed(self):
        address = self.free_address()
        self.assertEqual(self.agent("a", bind=address, join=address).ready().members(), ["a"])

    def test_it_advertises_another_address(self):
        address = self.free_address()
        self.assertEqual(self.agent("a", "--advertise", address).ready().address, address)

    def test_each_way_of_ending_leaves(self):
        watcher = self.agent("watcher").ready()
        ways = {"term": lambda agent: agent.process.send_signal(signal.SIGTERM),
                "int": lambda agent: agent.process.send_signal(signal.SIGINT),
                "command": lambda agent: agent.tell("leave")}
        for name, end in ways.items():
            agent = self.agent(name, join=watcher.address).ready()
            end(agent)
            watcher.expect("leave", subject=name)
            self.assert_exits_cleanly(agent)

    def test_a_signal_ends_a_join(self):
        agent = self.agent("a", "--join-timeout", "3600", join=self.free_address())
        agent.expect("join", subject="a")
        agent.process.terminate()
        self.assert_exits_cleanly(agent)

    def test_it_outlives_the_end_of_any_input(self):
        script = "\r\n  \nmeta one two\r\nmembers"
        sender = self.agent("sender").ready()
        file = self.enterContext(open(self.file_with(script)))
        inputs = {"null": subprocess.DEVNULL, "file": file, "pipe": subprocess.PIPE}
        for name, stdin in inputs.items():
            agent = self.agent(name, stdin=stdin, join=sender.address).ready()
            if name == "pipe":
                agent.process.stdin.write(script.encode())
                agent.process.stdin.close()
            if name != "null":
                agent.expect("members")
                agent.expect("update", subject=name, text="one two")
            sender.expect("join", subject=name)
            sender.tell(f"reliable {name} still there?")
            agent.expect("message", text="still there?")
            self.assertEqual(agent.events("error"), [])

    def test_it_reads_a_terminal_and_leaves_it_blocking(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        agent = self.agent("a", stdin=terminal).ready()
        os.write(keyboard, b"members\n")
        agent.expect("members", members=["a"])
        self.assertTrue(os.get_blocking(terminal))
        agent.process.terminate()
        self.assert_exits_cleanly(agent)

    def assert_refuses(self, agent, causes):
        for count, (command, cause) in enumerate(causes.items(), 1):
            agent.tell(command)
            self.assertIn(cause, agent.expect("error", count)["text"])
        self.assertEqual(agent.members(), ["a"])

    def test_a_bad_command_is_an_error_event(self):
        self.assert_refuses(self.agent("a").ready(), {
            "dance": "unknown command", "send": "NAME", "send nobody hi": "No live member",
            "send a hex:f": "pairs", "send a hex:0g": "pairs", "meta " + "x" * 513: "512",
            "event deploy now": "--serf", "set": "KEY", "set hex: x": "1 to 255", "get a": "KEY",
            "get a b c": "too many", "broadcast " + "x" * (2**20 + 1): "long"})

    def test_a_bad_number_is_an_error_event_and_changes_nothing(self):
        agent = self.agent("a").ready()
        agent.tell("value -2.5e1")
        self.assert_refuses(agent, {
            "value": "NUMBER is missing", "value ten": "must be like", "value 1x": "must be like",
            "value 1,5": "must be like", "value 1 2": "too many", "value 1e999": "out of range",
            "value 1e25": "1e24", "value nan": "1e24", "value inf": "1e24", "value -inf": "1e24"})
        agent.wait_for_aggregate(count=1, sum=-25)

    def three(self):
        first = self.agent("a").ready()
        agents = [first, *(self.agent(name, join=first.address).ready() for name in "bc")]
        for agent in agents:
            agent.expect("join", 3)
        return agents

    def test_a_broadcast_reaches_the_others_once(self):
        a, b, c = self.three()
        a.tell("broadcast hello, all")
        for agent in b, c:
            agent.expect("message", sender="a", text="hello, all")
        c.tell("broadcast hex:00ff")
        for agent in a, b:
            agent.expect("message", sender="c", hex="00ff")
        for agent, senders in (a, ["c"]), (b, ["a", "c"]), (c, ["a"]):
            agent.tell("leave")
            self.assert_exits_cleanly(agent)
            self.assertEqual([each["sender"] for each in agent.events("message")], senders)

    def test_every_member_gets_the_newest_value_of_a_key(self):
        agents = self.three()
        self.assertIsNone(agents[1].ask("get a colour", "state")["text"])
        for colour in "sea green", "":
            agents[0].tell(f"set colour {colour}")
            for agent in agents:
                agent.wait_for_state("a", "colour", colour)
        self.assertIsNone(agents[1].ask("get b colour", "state")["text"])

    def test_the_aggregate_follows_values_and_crashes(self):
        a, b, c = self.three()
        self.assertEqual(a.ask("aggregate", "aggregate")["count"], 0)
        for agent, value in (a, 1), (b, 2.5), (c, 8.5):
            agent.tell(f"value {value}")
        for agent in a, b, c:
            agent.wait_for_aggregate(average=4, sum=12, count=3, minimum=1, maximum=8.5)
        a.tell("value -4.5")
        c.kill()
        for agent in a, b:
            agent.wait_for_aggregate(average=-1, sum=-2, count=2)

    def test_a_bad_command_in_serf_mode_is_an_error_event(self):
        self.assert_refuses(self.agent("a", "--serf").ready(), {
            "send a hi": "event", "event big " + "x" * 512: "longer", "meta a=1 b": "KEY=VALUE"})

    def test_a_peer_cannot_forge_lines_for_people(self):
        reader = cluster.Process(self, self.agent_command("reader"))
        address = reader.wait_for_line("ready").split()[2]
        writer = self.agent("w\nfail x", join=address).ready()
        reader.wait_for_line("join    w?fail x")
        writer.tell("reliable reader hex:" + "a\r\nleave b\x1b[2J\x9b".encode().hex())
        self.assertEqual(reader.wait_for_line("message"), "message a??leave b?[2J??")
        writer.tell("reliable reader hex:ff00")
        self.assertEqual(reader.wait_for_line("message", 2), "message hex:ff00")

    def test_it_gossips_and_ends_while_nobody_reads_its_output(self):
        command = self.agent_command("mute", "--json")
        command[command.index("--threads") + 1] = "1"
        mute = self.enterContext(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        self.addCleanup(mute.kill)
        talker = self.agent("talker", join=json.loads(mute.stdout.readline())["addr"]).ready()
        talker.tell("reliable mute " + "x" * 2_000_000)
        talker.members()
        self.agent("late", join=talker.expect("join", subject="mute")["addr"]).ready()
        mute.terminate()
        talker.expect("leave", subject="mute")
        self.assertEqual(mute.wait(cluster.PATIENCE), 0)

    def test_a_failed_join_names_the_seed_and_the_cause(self):
        seed = self.free_address()
        agent = self.agent("a", "--join-timeout", "1", join=seed)
        self.assert_fails(agent, f"cannot join {seed}: Connection refused")
        agent.expect("error")

    def test_labels_keep_clusters_apart(self):
        blue = self.agent("a", "--label", "blue").ready()
        self.assert_fails(self.agent("b", "--label", "red", "--join-timeout", "3",
                                     join=blue.address), "label")
        friend = self.agent("c", "--label", "blue", join=blue.address).ready()
        self.assertEqual(friend.members(), ["a", "c"])

    def test_a_bad_flag_is_named(self):
        for flags, cause in [
            (["--key-file", "/nonexistent"], "No such file"),
            (["--key-file", self.file_with("short")], "base64"),
            (["--tag", "a=b"], "--serf"),
            (["--serf", "--tag", "a"], "KEY=VALUE"),
            (["--serf", "--tag", "a=" + "x" * 512], "512"),
            (["--join-timeout", "soon"], "--join-timeout"),
            (["--advertise", "127.0.0.1"], "--advertise"),
        ]:
            self.assert_fails(self.agent("a", *flags), cause)


if __name__ == "__main__":
    cluster.main()
