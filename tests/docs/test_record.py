"""How `./dev bench --record` edits the page of figures."""

import unittest

from harness.record import with_section

ORDER = ["echo", "echo-shapes", "fib"]
ECHO = "### echo\n\nOld\ncaption.\n\n| a |\n| 1 |\n"
FIB = "### fib\n\nOther.\n\n| b |\n"
BODY = "New.\n\n| c |"


class Record(unittest.TestCase):
    def test_replaces_only_the_caption_and_table(self) -> None:
        self.assertEqual(with_section(f"Intro.\n\n{ECHO}\nA remark.\n\n{FIB}", "echo", BODY, ORDER),
                         f"Intro.\n\n### echo\n\n{BODY}\n\nA remark.\n\n{FIB}")

    def test_adds_a_new_table_in_order(self) -> None:
        self.assertEqual(with_section(f"{ECHO}\n{FIB}", "echo-shapes", BODY, ORDER),
                         f"{ECHO}\n### echo-shapes\n\n{BODY}\n\n{FIB}")


if __name__ == "__main__":
    unittest.main()
