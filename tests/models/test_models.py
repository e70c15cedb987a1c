"""Checks the Promela models with Spin, and that their broken variants fail.

Needs `spin` and `cc` on PATH. The head of each model explains its flags.
"""

import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

MODELS = pathlib.Path(__file__).resolve().parent

# The searches are too short to repay optimisation. Without -DBITSTATE or -DHC they are exact.
COMPILE = ["cc", "-O0", "-w", "-DSAFETY", "-DNOFAIR", "-DMEMLIM=1024", "-o", "pan", "pan.c"]

# The verifier still says "errors: 0" and exits with zero after any of these.
TRUNCATED = re.compile(
    r"max search depth too small|Search not completed|out of memory|MEMLIM bound|VECTORSZ")


def run(command, directory):
    done = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, timeout=300)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def search(model, flags, depth):
    """Returns the verifier's report."""
    with tempfile.TemporaryDirectory() as directory:
        for source in MODELS.glob("*.pml"):
            shutil.copy(source, directory)
        # Spin would otherwise preprocess with gcc.
        run(["spin", "-Pcc -E -x c", *(f"-D{flag}" for flag in flags.split()), "-a", model],
            directory)
        run(COMPILE, directory)
        return run(["./pan", "-n", "-w21", f"-m{depth}"], directory)


class ModelTest(unittest.TestCase):
    model = None

    def verify(self, flags="", depth=10000):
        report = search(self.model, flags, depth)
        self.assertIn("errors: 0\n", report)
        self.assertNotRegex(report, TRUNCATED)
        states = re.search(r"(\S+) states, stored", report)[1]
        print(f"{self.model} [{flags}]: {states} states", file=sys.stderr)

    def reject(self, flags, reason):
        """The reason is checked, so that a model that merely outgrows a bound does not count."""
        report = search(self.model, flags, 10000)
        self.assertRegex(report, rf"pan:1: .*{reason}")


class ForkDeque(ModelTest):
    model = "fork_deque.pml"
    taken_twice = r"taken>>child"

    def test_each_child_is_taken_once(self):
        self.verify("PAUSE")

    def test_each_child_is_taken_once_without_a_process_barrier(self):
        self.verify("PAUSE ALWAYS_LOCK")

    def test_thief_needs_the_barrier(self):
        self.reject("NO_BARRIER", self.taken_twice)

    def test_owner_must_lower_the_bottom_first(self):
        self.reject("LOOK_BEFORE_LOWERING", self.taken_twice)

    def test_going_private_needs_the_lock(self):
        self.reject("PRIVATE_BEFORE_LOCK", self.taken_twice)

    def test_truncated_search_is_no_proof(self):
        with self.assertRaisesRegex(AssertionError, "max search depth too small"):
            self.verify(depth=10)


class BiasedLock(ModelTest):
    model = "biased_lock.pml"
    not_exclusive = r"inside==1"

    def test_excludes_and_never_deadlocks(self):
        self.verify()

    def test_bias_changes_hands(self):
        self.reject("WITNESS", r"were_revoked")

    def test_revoker_needs_the_barrier(self):
        self.reject("NO_BARRIER", self.not_exclusive)

    def test_owner_must_mark_first(self):
        self.reject("LOOK_BEFORE_MARKING", self.not_exclusive)

    def test_worker_that_backs_off_must_clear_its_mark(self):
        self.reject("MARK_LEFT_SET", r"invalid end state")


class SleepWake(ModelTest):
    model = "sleep_wake.pml"
    job_left = r"ready\[0\]==0"

    def test_own_ring(self):
        self.verify("POSTERS=2 TIMERS REQUESTS STOP")

    def test_own_ring_with_a_rescuer(self):
        self.verify("POSTERS=1 TIMERS REQUESTS RESCUE")

    def test_shared_ring_with_two_posters(self):
        self.verify("SHARED POSTERS=2")

    def test_shared_ring_with_timers(self):
        self.verify("SHARED POSTERS=1 TIMERS")

    def test_shared_ring_with_requests_and_stop(self):
        self.verify("SHARED POSTERS=1 AFTER_HANDLING REQUESTS STOP")

    def test_shared_ring_whose_leader_may_wake_nobody(self):
        self.verify("SHARED POSTERS=1 ADAPTIVE REQUESTS STOP")
        self.verify("SHARED POSTERS=1 ADAPTIVE TIMERS")

    def test_worker_must_announce_first(self):
        self.reject("SHARED POSTERS=1 LOOK_BEFORE_ANNOUNCING", self.job_left)

    def test_promoted_follower_must_look_again(self):
        self.reject("SHARED POSTERS=1 NO_SECOND_LOOK", self.job_left)

    def test_doorbell_must_be_remembered(self):
        self.reject("POSTERS=1 FORGETFUL_DOORBELL", self.job_left)

    def test_leader_must_set_its_flag_first(self):
        self.reject("SHARED POSTERS=1 TIMERS DEADLINE_BEFORE_FLAG", r"wait_ends<=")

    def test_promoted_follower_must_be_woken(self):
        self.reject("SHARED POSTERS=1 SILENT_PROMOTION", r"ring_waiter!=")

    def test_lead_must_be_checked_under_the_lock(self):
        self.reject("SHARED POSTERS=1 LEAD_UNCHECKED", r"leading==1")

    def test_stop_must_set_its_flag_first(self):
        self.reject("POSTERS=1 STOP WAKE_BEFORE_STOPPING", r"stopping")


if __name__ == "__main__":
    unittest.main()
