"""The identity of a scorer, and all that follows from it without loading anything."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..keys import content_key
from .errors import ScorerError
from .languages import comet_covers
from .lexical import LEXICAL, lexical_signature, score_of_sums, segmentation

KIWI = "Unbabel/wmt22-cometkiwi-da"
COMET_DA = "Unbabel/wmt22-comet-da"

# Raise this with any change that can alter a score.
_METHOD = 1
_LABELS = {"chrf": "chrF", "bleu": "BLEU", "ter": "TER", KIWI: "COMET-Kiwi", COMET_DA: "COMET"}


@dataclass(frozen=True)
class ScorerRef:
    """Exactly one metric. Every field is JSON-serialisable."""

    name: str  # one of LEXICAL, a Hub id, or the absolute path of a .ckpt file
    revision: str  # sacrebleu's version, the Hub commit, or the checkpoint's fingerprint
    needs_references: bool
    comet_python: str | None = None  # the interpreter whose unbabel-comet does the scoring
    comet_version: str | None = None  # of that unbabel-comet
    encoder: str | None = None  # the Hub id or folder with COMET's tokenizer and configuration
    encoder_revision: str | None = None  # its commit or fingerprint

    @property
    def is_lexical(self) -> bool:
        return self.name in LEXICAL

    @property
    def is_local(self) -> bool:
        return os.path.isabs(self.name)

    @property
    def higher_is_better(self) -> bool:
        return self.name != "ter"

    @property
    def label(self) -> str:
        """A short name, without any path of this machine."""
        if self.is_local:
            return f"COMET ({Path(self.name).parents[1].name})"
        return _LABELS.get(self.name, self.name.rpartition("/")[2])

    def key(self, language: str) -> str:
        """Changes with anything that can change the score of a translation into `language`."""
        if self.is_lexical:
            return content_key(_METHOD, self.name, self.revision, segmentation(self.name, language))
        name = None if self.is_local else self.name  # a copy elsewhere is the same checkpoint
        return content_key(_METHOD, name, self.revision, self.encoder_revision, self.comet_version)

    def signature(self, language: str, corpus: bool = False) -> str:
        """One line to cite with sentence scores or, if `corpus`, with a `corpus_score`."""
        if self.is_lexical:
            return lexical_signature(self.name, self.revision, language, corpus)
        name = self.label if self.is_local else self.name
        by = f"unbabel-comet-{self.comet_version}" if self.comet_version else f"direct-{_METHOD}"
        return f"{name}|rev:{self.revision[:12]}|nrefs:{self.needs_references:d}|fp32|by:{by}"

    def warning(self, language: str) -> str | None:
        """Why scores of translations into `language` should not be trusted, if there is cause."""
        if self.is_lexical or comet_covers(language):
            return None
        from ..corpus.languages import language_name

        return (
            f"{self.label} does not cover {language_name(language)}: the language is not among "
            f"those of XLM-R, so its scores are unreliable. Compare them with chrF."
        )


def corpus_score(ref: ScorerRef, language: str, statistics: Sequence[Sequence[float]]) -> float:
    """sacrebleu's score of the sentences as one corpus, which is not the mean of their scores."""
    if not ref.is_lexical:
        raise ScorerError(f"{ref.label} has no corpus score other than the mean of its sentences'.")
    if len(statistics) == 0:
        raise ScorerError("A corpus score needs at least one sentence.")
    return score_of_sums(ref.name, language, statistics)
