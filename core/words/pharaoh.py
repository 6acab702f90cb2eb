"""Links in Pharaoh format: a line for each sentence, such as `0-0 1-2 2-1`, counting from 0."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..errors import GlottoscopeError
from .links import Links

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def pharaoh_lines(lines: Iterable[Links]) -> tuple[str, ...]:
    return tuple(" ".join(f"{a}-{b}" for a, b in sorted(links.tolist())) for links in lines)


def read_pharaoh(path: Path, sizes: Sequence[tuple[int, int]]) -> list[Links]:
    """Each line's links. `sizes` has the word counts of each line's two sentences."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise GlottoscopeError(f"Cannot read the links in {path}: {error.strerror}.") from error
    lines = [line.decode("utf-8-sig", "replace") for line in content.splitlines()]
    return parse_pharaoh(lines, sizes, str(path))


def parse_pharaoh(lines: Sequence[str], sizes: Sequence[tuple[int, int]], name: str) -> list[Links]:
    found = [
        _links(line, size, f"{name}, line {number}")
        for number, (line, size) in enumerate(zip(lines, sizes, strict=False), 1)
    ]
    if len(lines) < len(sizes) or any(line.strip() for line in lines[len(sizes) :]):
        raise GlottoscopeError(
            f"{name} ends at line {len(lines):,}, but {len(sizes):,} sentences are chosen. It "
            f"needs one line for each of them, which is empty if the sentence has no links."
        )
    return found


def _links(line: str, sizes: tuple[int, int], where: str) -> Links:
    links = set()
    for entry in line.split():
        if not (match := _LINK.fullmatch(entry)):
            raise GlottoscopeError(
                f"{where}: {entry[:40]!r} is not a link. A link is two word numbers, such as 3-4."
            )
        a, b = map(int, match.groups())
        if a >= sizes[0] or b >= sizes[1]:
            raise GlottoscopeError(
                f"{where}: the link {entry} names a word that is not there. The sentences have "
                f"{sizes[0]} and {sizes[1]} words, which count from 0 and leave out punctuation."
            )
        links.add((a, b))
    return np.array(sorted(links), int).reshape(-1, 2)
