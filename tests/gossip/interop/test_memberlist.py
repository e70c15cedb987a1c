"""The agent beside real members of hashicorp/memberlist."""

import os
import re

import cluster

# What any Go member logs when it tries to reach a process that has died.
CRASH_ERRORS = re.compile("(fallback ping|Push/Pull with).*(refused|reset by peer|EOF|broken pipe)")


class MemberlistTest(cluster.ClusterTest):
    def go(self, name, *flags, join=None, key=None):
        port = self.free_address().rpartition(":")[2]
        return cluster.JsonProcess(self, [
            os.environ["MEMBERLIST_PEER"], "-v", "-name", name, "-port", port, "-profile", "local",
            "-seconds", "300", "-join", join or "", "-key", key or "", *flags]).ready()

    def errors_of(self, peer):
        return [line for line in peer.log.all if "[ERR" in line]


class Conversations:
    key = None
    compress = True
    agent_joins = True

    def pair(self):
        agent_flags = [] if self.compress else ["--no-compress"]
        go_flags = ["-meta", "from go", f"-compress={self.compress}"]
        if self.agent_joins:
            go = self.go("go", *go_flags, key=self.key)
            agent = self.agent("cc", *agent_flags, key=self.key, join=go.address).ready()
        else:
            agent = self.agent("cc", *agent_flags, key=self.key).ready()
            go = self.go("go", *go_flags, key=self.key, join=agent.address)
        agent.expect("join", subject="go", addr=go.address, text="from go")
        go.expect("join", subject="cc", addr=agent.address)
        return agent, go

    def test_messages_and_metadata_cross_and_the_agent_leaves(self):
        agent, go = self.pair()
        long_text = " ".join(map(str, range(20000)))
        for sender, name, receiver, to in (agent, "cc", go, "go"), (go, "go", agent, "cc"):
            self.assertEqual(sender.members(), ["cc", "go"])
            sender.tell(f"send {to} {'na' * 300}")
            receiver.expect("message", text="na" * 300)
            sender.tell(f"send {to} hex:00ff80")
            receiver.expect("message", hex="00ff80")
            sender.tell(f"reliable {to} {long_text}")
            receiver.expect("message", text=long_text)
            sender.tell(f"meta {'é' * 256}")
            receiver.expect("update", subject=name, text="é" * 256)
        go.tell("broadcast to all")
        agent.expect("message", text="bcast:to all")

        agent.process.terminate()
        go.expect("leave", subject="cc")
        self.assert_exits_cleanly(agent)
        self.assertEqual(self.errors_of(go), [])
        # memberlist reports a crash as a leave too, but suspects the member first.
        self.assertNotIn("Marking cc as failed", "\n".join(go.log.all))

    def test_go_leaves(self):
        agent, go = self.pair()
        go.tell("leave")
        agent.expect("leave", subject="go")
        self.assertEqual(agent.members(), ["cc"])
        self.assertEqual(agent.events("fail"), [])
        # A probe of its own may find that it has just closed its socket.
        self.assertEqual([line for line in self.errors_of(go) if "use of closed" not in line], [])

    def test_go_crashes(self):
        agent, go = self.pair()
        go.kill()
        agent.expect("fail", subject="go")
        self.assertEqual(agent.events("leave"), [])
        self.assertEqual(self.errors_of(go), [])

    def test_the_agent_crashes(self):
        agent, go = self.pair()
        agent.kill()
        go.expect("leave", subject="cc")
        self.assertEqual([line for line in self.errors_of(go) if not CRASH_ERRORS.search(line)], [])


class CompressedAgentJoins(Conversations, MemberlistTest):
    pass


class CompressedGoJoins(CompressedAgentJoins):
    agent_joins = False
    mode = "leader-followers"


class BareAgentJoins(CompressedAgentJoins):
    compress = False
    mode = "leader-followers"


class BareGoJoins(BareAgentJoins):
    agent_joins = False
    mode = "work-stealing"


class EncryptedCompressedAgentJoins(CompressedAgentJoins):
    key = cluster.new_key()


class EncryptedCompressedGoJoins(CompressedGoJoins):
    key = cluster.new_key()


class EncryptedAgentJoins(BareAgentJoins):
    key = cluster.new_key()


class EncryptedGoJoins(BareGoJoins):
    key = cluster.new_key()


class MixedCluster(MemberlistTest):
    key = None
    seed_is_go = True

    def test_the_extensions_work_and_go_sees_nothing_of_them(self):
        seed = (self.go("go-1", key=self.key) if self.seed_is_go else
                self.agent("a", key=self.key).ready())
        joining = {"join": seed.address, "key": self.key}
        gos = [seed if self.seed_is_go else self.go("go-1", **joining), self.go("go-2", **joining)]
        agents = {name: seed if name == "a" and not self.seed_is_go else
                  self.agent(name, **joining).ready() for name in "abc"}
        for member in *gos, *agents.values():
            member.expect("join", 5)

        for value, (name, agent) in enumerate(agents.items(), 1):
            agent.tell(f"set large {name * 5000}")
            agent.tell(f"value {value}")
        for agent in agents.values():
            agent.wait_for_aggregate(average=2, sum=6, count=3)
            for owner in agents:
                agent.wait_for_state(owner, "large", owner * 5000)
        for sender, text in ("a", "short"), ("b", "long" * 50000):
            agents[sender].tell(f"broadcast {text}")
            for name in agents.keys() - {sender}:
                agents[name].expect("message", sender=sender, text=text)

        # This comes after all the rest, and shows that Go would have printed a message.
        for name, go in zip(["go-1", "go-2"], gos):
            agents["c"].tell(f"reliable {name} the end")
            go.expect("message", text="the end")
            self.assertEqual(len(go.events("message")), 1)
            self.assertEqual(self.errors_of(go), [])
        for agent in agents.values():
            self.assertEqual(agent.events("error"), [])


class EncryptedMixedClusterWithRingletSeed(MixedCluster):
    key = cluster.new_key()
    seed_is_go = False
    mode = "leader-followers"


class Strangers(MemberlistTest):
    def assert_kept_out(self, go, cause, *flags, key=None):
        agent = self.agent("cc", "--join-timeout", "3", *flags, join=go.address, key=key)
        self.assert_fails(agent, cause)
        self.assertEqual(go.members(), ["go"])

    def test_another_key(self):
        go = self.go("go", key=cluster.new_key())
        self.assert_kept_out(go, "a key that this node lacks", key=cluster.new_key())

    def test_no_key(self):
        self.assert_kept_out(self.go("go", key=cluster.new_key()), "this node has no key")

    def test_a_key_for_a_plaintext_cluster(self):
        self.assert_kept_out(self.go("go"), "does not encrypt", key=cluster.new_key())

    def test_a_label(self):
        self.assert_kept_out(self.go("go"), "label", "--label", "blue")


if __name__ == "__main__":
    cluster.main()
