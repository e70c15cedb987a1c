"""The agent beside real Serf agents."""

import json
import os
import subprocess

import cluster

SERF = os.environ["SERF"]

# Serf's debug log holds what a handler prints.
HANDLER = 'user=printf "<%s:%s>" "$SERF_USER_EVENT" "$(cat)"'


class Serf(cluster.Process):
    def __init__(self, test, name, *flags, join=None, key=None):
        self.address, self.rpc = test.free_address(), test.free_address()
        super().__init__(test, [
            SERF, "agent", "-node", name, "-bind", self.address, "-rpc-addr", self.rpc,
            "-profile", "local", "-log-level", "debug", "-event-handler", HANDLER, *flags,
            *(["-join", join] if join else []), *(["-encrypt", key] if key else [])])
        self.wait_for_line("Serf agent running")

    def run(self, command, *words):
        return subprocess.run([SERF, command, "-rpc-addr", self.rpc, *words], check=True,
                              capture_output=True, text=True, timeout=cluster.PATIENCE).stdout

    def member(self, name):
        members = json.loads(self.run("members", "-format", "json"))["members"]
        return next(each for each in members if each["name"] == name)

    def status_after(self, event, name, count=1):
        self.output.wait(lambda line: f"EventMember{event}" in line and f": {name}" in line, count)
        return self.member(name)["status"]

    def errors(self):
        return [line for line in self.output.all + self.log.all if "[ERR" in line]


class Conversations:
    key = None
    compress = True
    agent_joins = True

    def pair(self):
        agent_flags = ["--serf", "--tag", "role=web", "--tag", "dc=a=b"]
        serf_flags = ["-tag", "role=db"]
        if not self.compress:
            agent_flags += ["--no-compress"]
            serf_flags += ["-disable-compression"]
        if self.agent_joins:
            serf = Serf(self, "go", *serf_flags, key=self.key)
            agent = self.agent("cc", *agent_flags, key=self.key, join=serf.address).ready()
        else:
            agent = self.agent("cc", *agent_flags, key=self.key).ready()
            serf = Serf(self, "go", *serf_flags, key=self.key, join=agent.address)
        agent.expect("join", subject="go", tags={"role": "db"})
        self.assertEqual(serf.status_after("Join", "cc"), "alive", serf)
        return agent, serf

    def test_tags_and_events_cross_and_the_agent_leaves(self):
        agent, serf = self.pair()
        self.assertEqual(serf.member("cc")["tags"], {"role": "web", "dc": "a=b"})
        agent.tell("meta role=cache zone=7")
        serf.wait_for_line("EventMemberUpdate: cc")
        self.assertEqual(serf.member("cc")["tags"], {"role": "cache", "zone": "7"})
        serf.run("tags", "-set", "load=high")
        agent.expect("update", subject="go", tags={"role": "db", "load": "high"})

        serf.run("event", "-coalesce=false", "deploy", "v 1")
        agent.expect("message", subject="deploy", text="v 1")
        agent.tell("event restart all of them")
        serf.wait_for_line("<restart:all of them>")

        agent.process.terminate()
        self.assert_exits_cleanly(agent)
        self.assertEqual(serf.status_after("Leave", "cc"), "left", serf)
        self.assertEqual([each["subject"] for each in agent.events("message")],
                         ["deploy", "restart"])
        self.assertEqual(sum("<restart:" in line for line in serf.output.all), 1)
        self.assertEqual(serf.errors(), [])


class AgentJoins(Conversations, cluster.ClusterTest):
    def test_serf_leaves(self):
        agent, serf = self.pair()
        serf.run("leave")
        agent.expect("leave", subject="go")
        self.assertEqual(agent.events("fail"), [])

    def test_serf_crashes(self):
        agent, serf = self.pair()
        serf.kill()
        agent.expect("fail", subject="go")

    def test_the_agent_crashes(self):
        agent, serf = self.pair()
        agent.kill()
        self.assertEqual(serf.status_after("Failed", "cc"), "failed", serf)

    def test_the_agent_refutes_a_forced_leave(self):
        agent, serf = self.pair()
        # Serf gossips nothing unless it holds some other member as alive.
        self.agent("bystander", "--serf", key=self.key, join=serf.address).ready()
        serf.wait_for_line("EventMemberJoin: bystander")
        serf.run("force-leave", "cc")
        cluster.poll(lambda: serf.member("cc")["status"] == "alive")
        self.assertEqual(serf.errors(), [])


class EncryptedSerfJoins(AgentJoins):
    key = cluster.new_key()
    agent_joins = False
    mode = "leader-followers"


class EncryptedBareAgentJoins(Conversations, cluster.ClusterTest):
    key = cluster.new_key()
    compress = False
    mode = "leader-followers"


class BareSerfJoins(Conversations, cluster.ClusterTest):
    compress = False
    agent_joins = False


class Lives(cluster.ClusterTest):
    def test_it_is_left_after_each_short_life_and_alive_in_the_next(self):
        serf = Serf(self, "go")
        address = self.free_address()
        for life in 1, 2:
            agent = self.agent("cc", "--serf", bind=address, join=serf.address)
            agent.tell("leave")
            self.assert_exits_cleanly(agent)
            self.assertEqual(serf.status_after("Leave", "cc", life), "left", serf)
        self.agent("cc", "--serf", bind=address, join=serf.address).ready()
        self.assertEqual(serf.status_after("Join", "cc", 3), "alive", serf)
        self.assertEqual(serf.errors(), [])

    def test_old_events_are_not_replayed_and_new_ones_are_not_taken_for_old(self):
        serf = Serf(self, "go")
        for _ in range(3):
            serf.run("event", "-coalesce=false", "old")
        agent = self.agent("cc", "--serf", join=serf.address)
        agent.tell("event first 1")
        serf.wait_for_line("<first:1>")
        serf.run("event", "-coalesce=false", "second")
        agent.expect("message", subject="second")
        self.assertEqual([each["subject"] for each in agent.events("message")], ["first", "second"])

    def test_serf_reads_the_events_in_the_agents_state(self):
        agent = self.agent("cc", "--serf").ready()
        agent.tell("event early bird")
        agent.expect("message", subject="early")
        serf = Serf(self, "go", "-replay", join=agent.address)
        serf.wait_for_line("<early:bird>")
        self.assertEqual(serf.errors(), [])

    def test_a_plain_member_is_told_to_use_serf_mode(self):
        self.assert_fails(self.agent("cc", join=Serf(self, "go").address), "Serf mode")

    def test_another_key(self):
        serf = Serf(self, "go", key=cluster.new_key())
        agent = self.agent("cc", "--serf", join=serf.address, key=cluster.new_key())
        self.assert_fails(agent, "a key that this node lacks")


if __name__ == "__main__":
    cluster.main()
