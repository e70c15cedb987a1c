"""The chat server, as its users run it."""

import socket
import unittest

from example_server import ServerTest


class ChatServer(ServerTest):
    def setUp(self):
        self.start()
        self.members = []

    def join(self):
        """A client is in the room once it has heard itself."""
        client = self.connect()
        lines = self.enterContext(client.makefile("rb"))
        self.members.append(lines)
        client.sendall(b"joined\n")
        self.assert_all_hear(b"joined\n")
        return client

    def assert_all_hear(self, text):
        for lines in self.members:
            self.assertEqual(lines.read(len(text)), text)

    def test_lines_reach_everyone_in_order(self):
        first, second, _ = self.join(), self.join(), self.join()
        first.sendall(b"half of ")
        second.sendall(b"one\r\n\ntwo\n")
        self.assert_all_hear(b"one\n\ntwo\n")
        first.sendall(b"a line\n")
        self.assert_all_hear(b"half of a line\n")

    def test_a_client_that_leaves_is_heard_to_the_end(self):
        staying, leaving = self.join(), self.join()
        leaving.sendall(b"last words")
        leaving.shutdown(socket.SHUT_WR)
        self.assert_all_hear(b"last words\n")
        self.assertEqual(self.members.pop().read(), b"")
        staying.sendall(b"alone\n")
        self.assert_all_hear(b"alone\n")

    def test_an_overlong_line_is_dropped_and_only_its_sender_is_told(self):
        _, talker = self.join(), self.join()
        for size in 4097, 5_000_000:
            talker.sendall(b"x" * size)
            self.assertIn(b"more than 4096 bytes", self.members[1].readline())
            talker.sendall(b"\n" + b"y" * 4096 + b"\r\n")
            self.assert_all_hear(b"y" * 4096 + b"\n")

    def test_control_characters_reach_no_terminal(self):
        _, talker = self.join(), self.join()
        text = "tab\t é € 😀".encode()
        for sent, heard in [(text, text), (b"\x1b[2J\a\0\x7f\rx", b"?[2J????x"),
                            (b"\x9b \xc2\x9b \xc0\x9b", b"? ?? ??"), ("\u202e".encode(), b"???"),
                            (b"\xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82", b"??? ???? ??")]:
            talker.sendall(sent + b"\n")
            self.assert_all_hear(heard + b"\n")

    def test_a_client_that_does_not_read_misses_lines_and_harms_no_one(self):
        talker, _ = self.join(), self.join()
        deaf = self.members.pop()
        batch = (b"x" * 4000 + b"\n") * 100
        for _ in range(160):
            talker.sendall(batch)
            self.assert_all_hear(batch)
        talker.sendall(b"end\n")
        self.assert_all_hear(b"end\n")
        self.assertEqual(set(iter(deaf.readline, b"end\n")),
                         {b"x" * 4000 + b"\n", b"* you missed some lines\n"})


class ChatServerWithLeaders(ChatServer):
    mode = "leader-followers"


if __name__ == "__main__":
    unittest.main()
