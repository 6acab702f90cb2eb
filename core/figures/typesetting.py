"""The text of an SVG drawing, made ready for the converter to PDF and PNG."""

import logging
import re
from functools import cache
from unicodedata import category, east_asian_width
from xml.etree import ElementTree

from ..charts.spec import FONT

_SVG = "{http://www.w3.org/2000/svg}"
_COMMON = re.compile("[\0-\u052f\u1e00-\u206f]")  # Latin, Greek, Cyrillic and punctuation
_UNASSIGNED = "\u0378"
# The converter would otherwise take the first font that it finds, which often has serifs.
_CJK_FONT = f"Noto Sans CJK JP, Hiragino Sans, Microsoft YaHei, {FONT}"


def typeset(svg: str) -> str:
    """A browser puts a picture after a text in another script. Of the two, one is kept.

    It is the text, if the converter can set it.
    """
    root, faulty = ElementTree.fromstring(svg), []
    for parent in list(root.iter()):
        for text, after in zip(list(parent), [*parent, None][1:], strict=True):
            if text.tag != f"{_SVG}text":
                continue
            words = "".join(text.itertext())
            unusual = _COMMON.sub("", words)
            if any(east_asian_width(c) in "WF" and c.isalpha() for c in unusual):
                text.set("font-family", _CJK_FONT)
            if after is not None and after.tag == f"{_SVG}image":
                parent.remove(after if all(map(_can_set, unusual)) else text)
            elif not all(map(_can_set, unusual)):
                faulty.append(words)
    if faulty:
        logging.getLogger("glottoscope").warning(
            f"Some labels, such as {faulty[0]!r}, are not drawn correctly in PDF or PNG. Either no "
            f"font for them is installed, or they have vowel signs, which the converter misplaces. "
            f"SVG has neither fault."
        )
    return ElementTree.tostring(root, "unicode")


@cache
def _can_set(character: str) -> bool:
    """A character that no font has is drawn as the same box as one that does not exist."""
    return not category(character).startswith("M") and _drawn(character) != _drawn(_UNASSIGNED)


def _drawn(character: str) -> bytes:
    import vl_convert

    text = f'<text y="15" font-family="{FONT}">{character}</text>'
    return vl_convert.svg_to_png(f'<svg xmlns="{_SVG[1:-1]}" width="20" height="20">{text}</svg>')
