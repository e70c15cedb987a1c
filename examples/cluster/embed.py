"""Turns the page into the C++ file that page.hpp declares. Arguments: the page, and that file."""

import base64
import hashlib
import sys
from pathlib import Path


def hash_of(page: str, tag: str) -> str:
    """Names the page's one element of that kind, so that the browser obeys no other."""
    _, rest = page.split(f"<{tag}>")
    digest = hashlib.sha256(rest.partition(f"</{tag}>")[0].encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def embed(page: str) -> str:
    policy = (f"default-src 'none'; script-src {hash_of(page, 'script')}; "
              f"style-src {hash_of(page, 'style')}; connect-src 'self'; img-src data:; "
              "base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
    return ('#include "cluster/page.hpp"\n'
            f'const char* const examples::page_policy = "{policy}";\n'
            f'const char* const examples::page_html = R"embedded({page})embedded";\n')


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(embed(Path(sys.argv[1]).read_text("utf-8")), "utf-8")
