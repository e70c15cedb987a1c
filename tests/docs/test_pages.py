"""What can be checked in the manual without a compiler."""

import re
import unittest
from pathlib import Path

from pages import DOCS, PAGES, ROOT
from samples import SAMPLE

BLOCK = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def links(page: Path) -> list[str]:
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", read(page)))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors(page: Path) -> list[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)$", BLOCK.sub("", read(page)), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Pages(unittest.TestCase):
    def test_links_resolve(self) -> None:
        for page in PAGES:
            for link in links(page):
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists(), "there is no such file")
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_links_every_page(self) -> None:
        readme = ROOT / "README.md"
        linked = {readme, *(ROOT / link.partition("#")[0] for link in links(readme))}
        self.assertEqual(set(PAGES) - linked, set())

    def test_no_cpp_block_escapes_the_compiler(self) -> None:
        for page in PAGES:
            with self.subTest(page=page.name):
                in_cpp = [code for language, code in BLOCK.findall(read(page))
                          if language.lower() in ("cpp", "c++", "cxx") or "#include" in code]
                self.assertEqual(in_cpp, [code for code, _ in SAMPLE.findall(read(page))])

    def test_the_build_files_are_those_of_the_consumer(self) -> None:
        shown = [code for language, code in BLOCK.findall(read(DOCS / "building.md"))
                 if language in ("meson", "ini", "cmake", "make")]
        built = [read(ROOT / "tests/consumer" / name) for name in
                 ("meson.build", "git.wrap", "archive.wrap", "CMakeLists.txt", "Makefile")]
        self.assertCountEqual(shown, built)


if __name__ == "__main__":
    unittest.main()
