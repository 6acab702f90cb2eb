"""Links, which say which word translates which. An array of links has the shape (links, 2)."""

import numpy as np
from numpy.typing import NDArray

from ..corpus.languages import language_of

Links = NDArray[np.integer]

# From the default aligner's model card. `nb` and `fil` also stand for Norwegian and Tagalog.
_DEFAULT_LANGUAGES = """
    af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fil fr fy ga gd gl gu ha he
    hi hr hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my nb ne nl no om
    or pa pl ps pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh
"""
# Two words within one token have one state, but a matrix product may round their cosines apart.
_ROUNDING = 1e-6


def default_aligner_lacks(tag: str) -> bool:
    """Whether `tag` is a language that the default aligner was not trained on."""
    language = language_of(tag).language
    return bool(language) and language not in _DEFAULT_LANGUAGES.split()


def mutual_nearest(a: NDArray[np.floating], b: NDArray[np.floating]) -> Links:
    """The words that are each other's nearest by cosine. Of equally near words the first wins.

    a, b: (words, hidden), each row of length 1.
    """
    cosines = a @ b.T
    nearest, back = ((c >= c.max(axis=0) - _ROUNDING).argmax(axis=0) for c in (cosines.T, cosines))
    words = np.flatnonzero(back[nearest] == np.arange(len(a)))
    return np.column_stack([words, nearest[words]])


def one_to_one(links: Links) -> Links:
    """The links whose two words have no other link."""
    a, b = links.T
    return links[(np.bincount(a)[a] == 1) & (np.bincount(b)[b] == 1)]
