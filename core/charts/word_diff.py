"""What changed in a translation or in its loss, word by word."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

# Thai to Khmer, kana and Han are written without spaces, so there each character is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*(?:[{_UNSPACED}]|[^\s{_UNSPACED}.,;:!?。，、]+|\S)")

Marked = list[tuple[str, bool]]  # pieces of a text, and whether each is in this text only


def word_diff(before: str, after: str) -> tuple[Marked, Marked]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)], autojunk=False)
    steps = matcher.get_opcodes()
    return (
        [("".join(old[a:b]), step != "equal") for step, a, b, _, _ in steps if a < b],
        [("".join(new[a:b]), step != "equal") for step, _, _, a, b in steps if a < b],
    )


def word_sums(tokens: Sequence[str], values: Sequence[float]) -> list[tuple[str, float]]:
    """Each word of the text that `tokens` spell, with the sum of the `values` of its tokens.

    A token counts for the word that it ends in. Space counts for the word after it.
    """
    words = _WORD.findall("".join(tokens))
    ends, sums = list(accumulate(map(len, words))), [0.0] * len(words)
    for end, value in zip(accumulate(map(len, tokens)), values, strict=True):
        sums[min(bisect_right(ends, end - 1), len(words) - 1)] += value
    return list(zip(words, sums, strict=True))
