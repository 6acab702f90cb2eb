"""Scores of translations, and what else can be told from an output.

Importing this package is quick: torch, sacrebleu and py3langid load when something needs them.
"""

from .errors import ScorerError, ScorerUnavailable
from .identity import identify_scorer
from .lexical import LEXICAL
from .loading import load_scorer
from .outputs import (
    COMMON_LANGUAGES,
    can_detect,
    detect_languages,
    detector_name,
    is_copy,
    is_empty,
    is_repetitive,
)
from .ref import COMET_DA, KIWI, ScorerRef, corpus_score
from .scorer import Scorer, Scores

__all__ = [
    "COMET_DA",
    "COMMON_LANGUAGES",
    "KIWI",
    "LEXICAL",
    "Scorer",
    "ScorerError",
    "ScorerRef",
    "ScorerUnavailable",
    "Scores",
    "can_detect",
    "corpus_score",
    "detect_languages",
    "detector_name",
    "identify_scorer",
    "is_copy",
    "is_empty",
    "is_repetitive",
    "load_scorer",
]
