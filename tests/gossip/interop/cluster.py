"""Runs members of a cluster as processes, and waits for what they print."""

import base64
import concurrent.futures
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest

AGENT = os.environ["GOSSIP_AGENT"]
PATIENCE = 90


def new_key():
    return base64.b64encode(os.urandom(32)).decode()


def poll(holds):
    """For what no program announces."""
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)


class Lines:
    """What a stream has yielded so far."""

    def __init__(self, stream):
        self.all = []
        self.ended = False
        self.changed = threading.Condition()
        self.reader = threading.Thread(target=self.read, args=[stream], daemon=True)
        self.reader.start()

    def read(self, stream):
        with stream:
            for line in stream:
                with self.changed:
                    self.all.append(line.decode(errors="replace").removesuffix("\n"))
                    self.changed.notify_all()
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def wait(self, matches, count=1):
        """Returns the count-th line that matches, or None."""
        def found():
            return [line for line in self.all if matches(line)][count - 1:]
        with self.changed:
            self.changed.wait_for(lambda: found() or self.ended, PATIENCE)
            return next(iter(found()), None)


class Process:
    def __init__(self, test, command, stdin=subprocess.PIPE):
        self.command = command
        self.process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE)
        self.output = Lines(self.process.stdout)
        self.log = Lines(self.process.stderr)
        test.addCleanup(self.kill)

    def __str__(self):
        lines = [" ".join(self.command), *self.output.all[-60:], *self.log.all[-60:]]
        return "\n".join(line[:400] for line in lines)

    def tell(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def wait_for_line(self, text, count=1):
        line = self.output.wait(lambda line: text in line, count)
        assert line is not None, f"no {text!r} from {self}"
        return line

    def exit_code(self):
        code = self.process.wait(PATIENCE)
        self.output.reader.join()
        self.log.reader.join()
        return code

    def kill(self):
        self.process.kill()
        self.exit_code()
        if self.process.stdin:
            self.process.stdin.close()


class JsonProcess(Process):
    """The agent and the Go peer print the same events."""

    @staticmethod
    def matcher(event, fields):
        wanted = {"event": event, **fields}.items()
        return lambda line: wanted <= json.loads(line).items()

    def expect(self, event, count=1, **fields):
        line = self.output.wait(self.matcher(event, fields), count)
        assert line is not None, f"no {event} {fields} from {self}"
        return json.loads(line)

    def events(self, event, **fields):
        matches = self.matcher(event, fields)
        return [json.loads(line) for line in list(self.output.all) if matches(line)]

    def ready(self):
        self.address = self.expect("ready")["addr"]
        return self

    def ask(self, command, event):
        asked = len(self.events(event))
        self.tell(command)
        return self.expect(event, asked + 1)

    def members(self):
        return self.ask("members", "members")["members"]

    def wait_for_state(self, owner, key, text):
        poll(lambda: self.ask(f"get {owner} {key}", "state")["text"] == text)

    def wait_for_aggregate(self, **figures):
        def is_right():
            found = self.ask("aggregate", "aggregate")
            return found["settled"] and all(
                abs(found[name] - figure) < 1e-4 for name, figure in figures.items())
        poll(is_right)


class ClusterTest(unittest.TestCase):
    mode = "work-stealing"

    def free_address(self):
        """Its port stays bound for the whole test, so no other test gets it when a member dies."""
        while True:
            holder = self.enterContext(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
                try:
                    datagrams.bind(holder.getsockname())
                except OSError:
                    continue
            return "%s:%d" % holder.getsockname()

    def file_with(self, text):
        file = self.enterContext(tempfile.NamedTemporaryFile("w"))
        file.write(text)
        file.flush()
        return file.name

    def agent_command(self, name, *flags, bind=None, join=None, key=None):
        return [AGENT, "--name", name, "--bind", bind or self.free_address(), "--profile", "local",
                "--threads", "2", "--mode", self.mode, *flags,
                *(["--join", join] if join else []),
                *(["--key-file", self.file_with(key + "\n")] if key else [])]

    def agent(self, name, *flags, prefix=(), stdin=subprocess.PIPE, **options):
        command = self.agent_command(name, "--json", *flags, **options)
        agent = JsonProcess(self, [*prefix, *command], stdin)
        # A sanitizer's report would not show in the exit code of a process that is killed.
        self.addCleanup(lambda: self.assertNotIn("Sanitizer", "\n".join(agent.log.all)))
        return agent

    def assert_exits_cleanly(self, process):
        self.assertEqual(process.exit_code(), 0, process)

    def assert_fails(self, agent, cause):
        self.assertEqual(agent.exit_code(), 1, agent)
        self.assertIn(cause, "\n".join(agent.log.all))
        self.assertEqual(agent.events("ready"), [])


def main():
    """Runs the tests of the main module all at once, since they mostly wait."""
    def run(test):
        result = unittest.TestResult()
        test.run(result)
        return result.errors + result.failures

    classes = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    tests = [test for each in classes for test in each]
    with concurrent.futures.ThreadPoolExecutor(len(tests)) as pool:
        faults = [fault for found in pool.map(run, tests) for fault in found]
    for test, trace in faults:
        print(f"FAIL: {test}\n{trace}", file=sys.stderr)
    print(f"{len(tests)} tests, {len(faults)} faults")
    sys.exit(1 if faults else 0)
