"""Runs the example server that $SERVER names, for one test."""

import os
import socket
import subprocess
import unittest

PROGRAM = os.environ["SERVER"]
PATIENCE = 120


class ServerTest(unittest.TestCase):
    mode = "work-stealing"

    def start(self, *flags, drain=0):
        command = [PROGRAM, "--port", "0", "--threads", "3", "--drain", str(drain),
                   "--mode", self.mode]
        self.server = self.enterContext(subprocess.Popen(
            [*command, *flags], text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(self.stop)
        self.port = int(self.server.stdout.readline().rpartition(":")[2])

    def stop(self):
        """Unless the test has ended it, SIGTERM must, and cleanly."""
        if self.server.returncode is not None:
            return
        self.server.terminate()
        try:
            _, errors = self.server.communicate(timeout=PATIENCE)
        finally:
            self.server.kill()
        self.assertEqual(self.server.returncode, 0, errors)

    def connect(self):
        return self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE))
