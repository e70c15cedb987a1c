"""A mistake that the compiler cannot refuse ends the program with advice."""

import os
import signal
import subprocess
import unittest

ADVICE = {
    "block-on": "use co_await instead",
    "destroy": "leave it to the thread that owns the runtime",
    "get": "use co_await instead",
    "latch": "start it at the number of arrivals",
    "empty-sender": "it was moved, or never given a channel",
    "event-gone": "let it outlive the tasks that use it",
    "task-twice": "call its function again",
    "handle-twice": "it was awaited, detached or moved before",
    "result": "test it, or call value()",
    "spawn": "use runtime::spawn",
    "get-in-simulation": "use world::wait_for",
    "thread-in-simulation": "another thread woke a simulated task",
    "abort-in-sweep": "replay it with RINGLET_SEED=7",
}


class Misuse(unittest.TestCase):
    def test_each_mistake_gets_its_advice(self):
        for mistake, advice in ADVICE.items():
            with self.subTest(mistake):
                run = subprocess.run([os.environ["MISUSE"], mistake],
                                     capture_output=True, text=True, timeout=60)
                self.assertEqual(run.returncode, -signal.SIGABRT)
                self.assertIn(advice, run.stderr)


if __name__ == "__main__":
    unittest.main()
