"""Keeps a page's tables as the benchmarks last printed them."""
import re
from collections.abc import Sequence


def with_section(page: str, name: str, body: str, order: Sequence[str]) -> str:
    """Replaces the caption and table under a heading, or adds them at their place in `order`."""
    section = f"### {name}\n\n{body}\n"
    if old := _find(page, name):
        return page[:old.start()] + section + page[old.end():]
    for earlier in reversed(order[:order.index(name)]):
        if neighbour := _find(page, earlier):
            return f"{page[:neighbour.end()]}\n{section}{page[neighbour.end():]}"
    return f"{page}\n{section}"


def _find(page: str, name: str) -> re.Match[str] | None:
    return re.search(rf"^### {re.escape(name)}\n(?:(?![#|]).*\n)*(?:\|.*\n)+", page, re.MULTILINE)
