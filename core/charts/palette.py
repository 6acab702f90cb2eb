"""One colour per language."""

from collections.abc import Iterable, Sequence
from itertools import cycle

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers; all show on light and dark.
_FIXED = {
    "en": "#0077bb",
    "de": "#e69f00",
    "ja": "#cc3311",
    "zh": "#009988",
    "id": "#aa4499",
    "es": "#56b4e9",
    "gl": "#999933",
    "af": "#7766cc",
    "ca": "#ee7788",
    "nl": "#8c8c8c",
    "oc-aranes": "#a6611a",
    "gn": "#3d9140",
    "kac": "#ee3377",
}


def language_colours(languages: Sequence[str]) -> dict[str, str]:
    """The papers' languages always have the same colour. Others take those left over."""
    unused = [colour for tag, colour in reversed(_FIXED.items()) if tag not in languages]
    spare = cycle(unused or _FIXED.values())
    return {tag: _FIXED.get(tag) or next(spare) for tag in languages}


def series_colours(names: Iterable[str]) -> dict[str, str]:
    """For curves that are not languages."""
    return dict(zip(names, cycle(_FIXED.values())))
