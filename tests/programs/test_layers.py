"""Each part of the runtime includes only those before it in docs/architecture.md."""

import pathlib
import re
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SOURCE = ROOT / "runtime/src"
PUBLIC = ROOT / "runtime/include/ringlet"


def includes_of(path):
    return re.findall(r'^#include ([<"].*[>"])', path.read_text(), re.MULTILINE)


def documented_layers():
    """The parts by their row in the page's first table."""
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.search(r"(^\|.*\n)+", page, re.MULTILINE)[0].splitlines()
    return {part: rank for rank, row in enumerate(rows)
            for part in re.findall(r"`(\w+)`", row.split("|")[1])}


class Layers(unittest.TestCase):
    def test_every_part_is_documented(self):
        folders = {each.name for each in SOURCE.iterdir() if each.is_dir()}
        self.assertEqual(folders - documented_layers().keys(), set())

    def test_no_part_includes_a_later_one(self):
        rank = documented_layers()
        for path in SOURCE.glob("*/**/*.?pp"):
            part = path.relative_to(SOURCE).parts[0]
            for header in includes_of(path):
                if header.startswith('"'):
                    other = header[1:].split("/")[0]
                    self.assertLessEqual(rank[other], rank[part], f"{path} includes {header}")

    def test_public_headers_show_no_internals_and_no_other_library(self):
        for path in PUBLIC.glob("**/*.hpp"):
            for header in includes_of(path):
                self.assertNotRegex(header, r'^"|^<(liburing|fmt|mimalloc|openssl|boost)', path)


if __name__ == "__main__":
    unittest.main()
