"""Turns the C++ samples of all pages into one program, and checks what they print.

usage: samples.py extract OUTPUT.cpp [HEADER...]
       samples.py run PROGRAM [HEADER...]

A sample is run if a text block follows it, which is then its output. It is left out if it includes
a header whose path starts with one of HEADER, which name what this build lacks.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pages import DOCS, PAGES

SAMPLE = re.compile(r"^```cpp\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)
INCLUDE = re.compile(r"^#include .*$", re.M)


@dataclass
class Sample:
    page: Path
    line: int
    code: str
    output: str | None


def find_samples(lacking: list[str]) -> list[Sample]:
    found = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for match in SAMPLE.finditer(text):
            line = text.count("\n", 0, match.start(1)) + 1
            if not any(f"#include <{header}" in match[1] for header in lacking):
                found.append(Sample(page, line, match[1], match[2]))
    return found


def program(samples: list[Sample]) -> str:
    # One translation unit compiles several times faster than one for each sample.
    includes = sorted({line for each in samples for line in INCLUDE.findall(each.code)})
    parts = [*includes, "#include <cstdlib>"]
    for number, each in enumerate(samples):
        before, main = INCLUDE.sub("", each.code).split("int main()")
        code = f"{before}void sample_main(){main.replace('return 0;', 'return;')}"
        parts += [f"namespace sample_{number} {{", f'#line {each.line} "{each.page}"', code, "}"]
    mains = ", ".join(f"sample_{number}::sample_main" for number in range(len(samples)))
    parts += [f"void (*const mains[])() = {{{mains}}};",
              "int main(int, char** argv) { mains[std::atoi(argv[1])](); }"]
    return "\n".join(parts) + "\n"


def run(target: str, samples: list[Sample]) -> None:
    for number, each in enumerate(samples):
        if each.output is None:
            continue
        printed = subprocess.check_output([target, str(number)], text=True, timeout=60)
        if printed != each.output:
            sys.exit(f"{each.page}:{each.line}: printed {printed!r}, not {each.output!r}")


def extract(target: str, samples: list[Sample]) -> None:
    Path(target).write_text(program(samples), encoding="utf-8")
    # The folder changes when a page is added, so Ninja needs no list of them.
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in (DOCS, *PAGES))
    Path(f"{target}.d").write_text(f"{target}: {inputs}\n", encoding="utf-8")


if __name__ == "__main__":
    command, target, *lacking_headers = sys.argv[1:]
    {"extract": extract, "run": run}[command](target, find_samples(lacking_headers))
