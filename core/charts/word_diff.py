"""What changed between two translations, word by word."""

import re
from difflib import SequenceMatcher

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
