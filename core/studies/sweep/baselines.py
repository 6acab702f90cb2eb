"""Whether the unedited model translates well enough for an ablation to show anything."""

import numpy as np
import pandas as pd

from ... import scoring
from ...corpus import language_name
from ...corpus.holdout import ENGLISH
from ...scoring.lexical import LexicalScorer

_LEAST_SHARE = 0.5  # of outputs in the target language
_LEAST_GAIN = 5.0  # in chrF, of an output's own reference over another sentence's
_COMPARED = range(5, 201)  # how many sentences that gain is measured on


def too_poor(target: str, baselines: pd.DataFrame, source: str = ENGLISH) -> str | None:
    """A warning if most of the `baselines` are not in `target`, or ignore their sources."""
    name, languages = language_name(target), baselines["output_language"]
    if scoring.can_detect(target):
        right = languages == target
        wrong = "in another language"
    else:
        right = languages != source
        wrong = f"in {language_name(source)}"
    failed = ~right | baselines[["empty", "copied", "repetitive"]].any(axis=1)
    if 1 - failed.mean() < _LEAST_SHARE:
        why = (
            f"{failed.sum():,} of {len(failed):,} unedited outputs are {wrong}, empty, loops or "
            f"copies of the source"
        )
    elif (scores := _own_and_other(target, baselines)) and scores[0] - scores[1] < _LEAST_GAIN:
        why = (
            f"unedited outputs score chrF {scores[0]:.1f} against their own references, and "
            f"{scores[1]:.1f} against those of other sentences"
        )
    else:
        return None
    return f"The baseline for {name} is too poor to ablate: {why}. Try another model or prompt."


def _own_and_other(target: str, baselines: pd.DataFrame) -> tuple[float, float] | None:
    """The mean chrF against each output's own reference, and against a distant sentence's."""
    rows = baselines.dropna(subset="reference").drop_duplicates("reference")[: _COMPARED[-1]]
    if len(rows) not in _COMPARED:
        return None
    sources, outputs, references = (rows[c].tolist() for c in ("source", "output", "reference"))
    half, scorer = len(rows) // 2, LexicalScorer("chrf", "chrF")
    own, other = (
        float(np.mean(scorer.score(target, sources, outputs, against).values))
        for against in (references, references[half:] + references[:half])
    )
    return own, other
