"""The simulated example replays from its seed."""

import os
import subprocess
import unittest


def simulate(seed):
    return subprocess.run([os.environ["SIMULATE"], "--seed", str(seed)],
                          capture_output=True, text=True, timeout=60)


class Simulate(unittest.TestCase):
    def test_a_seed_gives_the_same_bytes_and_another_gives_others(self):
        stories = set()
        for seed in range(10):
            first, second = simulate(seed), simulate(seed)
            self.assertEqual(first.returncode, 0, first.stderr)
            self.assertEqual(first.stdout, second.stdout)
            self.assertIn("issued 15 tickets", first.stdout)
            self.assertIn("will retry", first.stdout)
            stories.add(first.stdout)
        self.assertEqual(len(stories), 10)

    def test_a_bad_seed_is_refused(self):
        for seed in ("x", "-1", "1.5"):
            run = simulate(seed)
            self.assertNotEqual(run.returncode, 0)
            self.assertIn("--seed", run.stderr)


if __name__ == "__main__":
    unittest.main()
