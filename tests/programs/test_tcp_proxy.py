"""The TCP proxy, as its users run it."""

import concurrent.futures
import random
import socket
import struct
import subprocess
import unittest

from example_server import PATIENCE, PROGRAM, ServerTest


def read_to_end(peer):
    with peer.makefile("rb") as stream:
        return stream.read()


def send_and_finish(peer, data):
    peer.sendall(data)
    peer.shutdown(socket.SHUT_WR)


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


def fill(peer):
    """Sends until nothing more is taken, or far more than the kernel's buffers hold."""
    sent = 0
    peer.settimeout(0.1)
    try:
        while sent < 1 << 28:
            sent += peer.send(bytes(1 << 16))
    except TimeoutError:
        pass
    peer.settimeout(PATIENCE)
    return sent


class TcpProxy(ServerTest):
    def setUp(self):
        self.target = self.enterContext(socket.socket())
        self.target.bind(("127.0.0.1", 0))
        self.target.settimeout(PATIENCE)
        self.start("--to", f"127.0.0.1:{self.target.getsockname()[1]}")

    def link(self):
        self.target.listen()
        client = self.connect()
        server = self.enterContext(self.target.accept()[0])
        server.settimeout(PATIENCE)
        client.sendall(b"?")
        self.assertEqual(server.recv(1), b"?")
        return client, server

    def both_ways(self):
        return [self.link(), self.link()[::-1]]

    def test_both_directions_flow_at_once(self):
        ends = self.link()
        data = [random.Random(seed).randbytes(10_000_000) for seed in (1, 2)]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            sending = pool.map(send_and_finish, ends, data)
            self.assertTrue(list(pool.map(read_to_end, ends)) == data[::-1])
            list(sending)

    def test_a_half_close_passes_and_the_other_direction_goes_on(self):
        for first, second in self.both_ways():
            send_and_finish(first, b"question")
            self.assertEqual(read_to_end(second), b"question")
            send_and_finish(second, b"answer")
            self.assertEqual(read_to_end(first), b"answer")

    def test_a_peer_that_does_not_read_holds_back_only_its_sender(self):
        for sender, receiver in self.both_ways():
            sent = fill(sender)
            self.assertLess(sent, 1 << 28)
            send_and_finish(receiver, b"still open")
            self.assertEqual(read_to_end(sender), b"still open")
            self.link()
            sender.close()
            self.assertEqual(len(read_to_end(receiver)), sent)

    def test_a_reset_is_passed_on_as_a_reset(self):
        for failing, other in self.both_ways():
            failing.sendall(b"part")
            reset(failing)
            self.assertRaises(ConnectionResetError, read_to_end, other)

    def test_a_reset_during_a_blocked_send_is_no_clean_end(self):
        for failing, other in self.both_ways():
            fill(other)
            reset(failing)
            self.assertRaises(ConnectionResetError, read_to_end, other)

    def test_a_transfer_that_a_shutdown_cuts_is_reset(self):
        ends = self.link()
        self.stop()
        for end in ends:
            self.assertRaises(ConnectionResetError, read_to_end, end)

    def test_a_target_that_is_down_is_a_reset_and_a_log_line(self):
        with self.assertRaises(ConnectionResetError):
            read_to_end(self.connect())
        self.assertIn("Connection refused", self.server.stderr.readline())
        self.link()


class TcpProxyWithLeaders(TcpProxy):
    mode = "leader-followers"


class Flags(unittest.TestCase):
    def test_a_bad_target_gets_one_line(self):
        for flags, cause in [([], "required"), (["--to", "127.0.0.1"], "port is missing"),
                             (["--to", "::1:80"], "brackets"), (["--to", "127.0.0.1:0"], "port 0")]:
            run = subprocess.run([PROGRAM, "--port", "0", *flags], capture_output=True, text=True,
                                 timeout=PATIENCE)
            self.assertEqual((run.returncode, run.stdout), (1, ""))
            self.assertRegex(run.stderr, rf"\Atcp-proxy: --to.*{cause}.*\n\Z")


if __name__ == "__main__":
    unittest.main()
