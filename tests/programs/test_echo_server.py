"""The echo server, as its users run it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import unittest

SERVER = os.environ["ECHO_SERVER"]
LOADGEN = os.environ["LOADGEN"]
MODES = [
    ["--mode", "work-stealing"],
    ["--mode", "leader-followers"],
    ["--mode", "Leader-Followers", "--hand-over", "after"],
    ["--mode", "leader-followers", "--leaders", "2", "--pin"],
]


@contextlib.contextmanager
def running(*flags, port=0):
    with subprocess.Popen([SERVER, "--port", str(port), "--threads", "3", *flags], text=True,
                          stdout=subprocess.PIPE) as server:
        try:
            host, bound = server.stdout.readline().removeprefix("listening on ").rsplit(":", 1)
            yield server, (host, int(bound))
        finally:
            server.kill()


def ask(client, text):
    client.sendall(text)
    return client.recv(len(text), socket.MSG_WAITALL)


class EchoServer(unittest.TestCase):
    def test_every_byte_comes_back_under_load(self):
        loads = [["--conns", "200"], ["--size", "100000", "--depth", "4", "--conns", "8"],
                 ["--churn"]]
        for mode in MODES:
            with self.subTest(mode), running(*mode) as (server, (_, port)):
                for load in loads:
                    report = subprocess.check_output(
                        [LOADGEN, "--port", str(port), "--seconds", "0.5", "--warmup", "0",
                         "--timeout", "60", "--sleep", *load])
                    self.assertGreater(json.loads(report)["msgs"], 0)
                server.terminate()
                self.assertEqual(server.wait(60), 0)

    def test_a_signal_stops_it_and_the_port_binds_again_at_once(self):
        port = 0
        for mode in MODES:
            for number in signal.SIGTERM, signal.SIGINT:
                with running(*mode, "--drain", "0.01", port=port) as (server, address):
                    self.assertEqual(address[0], "127.0.0.1")
                    port = address[1]
                    with socket.create_connection(address) as client:
                        self.assertEqual(ask(client, b"hello"), b"hello")
                        server.send_signal(number)
                        self.assertEqual(server.wait(60), 0)
                        self.assertEqual(client.recv(1), b"")

    def test_open_connections_are_served_while_it_drains(self):
        with running("--drain", "600") as (server, address):
            with socket.create_connection(address) as client:
                self.assertEqual(ask(client, b"before"), b"before")
                server.terminate()
                with contextlib.suppress(ConnectionError):
                    while True:
                        socket.create_connection(address).close()
                self.assertEqual(ask(client, b"after"), b"after")
            self.assertEqual(server.wait(60), 0)

    def assert_refused(self, flags, cause):
        run = subprocess.run([SERVER, *flags], capture_output=True, text=True, timeout=60)
        self.assertEqual(run.returncode, 1)
        self.assertEqual(run.stdout, "")
        self.assertEqual(len(run.stderr.splitlines()), 1, run.stderr)
        self.assertIn(cause, run.stderr)

    def test_a_bad_flag_gets_one_line(self):
        for flag, value in [("--port", "70000"), ("--port", "-1"), ("--port", "http"),
                            ("--threads", "0"), ("--mode", "fast"), ("--host", "1.2.3"),
                            ("--drain", "soon"), ("--colour", "red")]:
            with self.subTest(flag=flag, value=value):
                self.assert_refused([flag, value], flag)
        self.assert_refused(["--threads", "1", "--leaders", "2"], "leaders")
        self.assert_refused(["--port"], "--port")

    def test_a_busy_port_gets_one_line(self):
        with running() as (_, (_, port)):
            self.assert_refused(["--port", str(port)], f"{port}: Address already in use")


if __name__ == "__main__":
    unittest.main()
