"""Which driver runs where the kernel really refuses a call, and what RINGLET_DRIVER changes."""

import os
import signal
import subprocess
import unittest


class Sandboxed(unittest.TestCase):
    def check(self, refused, demand, status, pattern):
        run = subprocess.run([os.environ["SANDBOXED"], *refused], capture_output=True, text=True,
                             timeout=60, env={**os.environ, "RINGLET_DRIVER": demand})
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        self.assertRegex(run.stdout + run.stderr, pattern)

    def test_io_uring_is_the_default(self):
        self.check([], "", 0, "^io_uring: ")

    def test_epoll_takes_over_and_says_why(self):
        self.check(["io_uring_setup"], "auto", 0, "^epoll: .*seccomp")
        self.check(["io_uring_setup", "membarrier", "openat2"], "", 0, "^epoll: .*seccomp")
        self.check(["io_uring_register"], "", 0, "^epoll: ")

    def test_io_uring_needs_no_membarrier(self):
        self.check(["membarrier"], "", 0, "^io_uring: ")

    def test_it_does_not_run_with_a_guessable_seed(self):
        self.check(["getrandom"], "", -signal.SIGABRT, "allow it")

    @unittest.skipUnless(os.geteuid() == 0, "it needs a user of its own")
    def test_rings_shrink_to_fit_the_locked_memory(self):
        self.check(["locked-memory"], "", 0, "^io_uring: ")

    def test_a_demand_is_met_or_refused(self):
        self.check([], "EPOLL", 0, "^epoll: RINGLET_DRIVER")
        self.check(["io_uring_setup"], "io_uring", 1, "seccomp")
        self.check([], "kqueue", 1, 'must be io_uring, epoll or auto, but is "kqueue"')


if __name__ == "__main__":
    unittest.main()
