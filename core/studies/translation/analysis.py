"""What geometry and sweeps share as analyses."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ...corpus import Corpus
from ...corpus.holdout import ENGLISH
from ...corpus.languages import find_language
from ...engine.work import signature_of
from ...store import Store
from ...store.claims import Claim, claim, output_claims
from ...store.schema import CENTRES
from ..analysis import Analysis, Results
from .axes import Axes
from .settings import AxisSettings
from .setup import Setup
from .step import TranslationStep

Asked = TypeVar("Asked", bound=AxisSettings)
TRANSLATING = ("generation", "scores", "outputs", "sacrebleu", "detector")  # of `Methods`
# Families and the unrelated control are chosen by which languages could have an axis. So a run
# keeps this in place of each axis sentence that it does not use.
_NOT_KEPT = "…"


class AxisAnalysis(Analysis[Asked, Results]):
    def __init__(self, settings: Asked, setup: Setup) -> None:
        self.settings, self.setup, self.model = settings, setup, setup.model
        self.files = [*setup.whole.files, *(setup.axis_corpus.files if setup.axis_corpus else ())]

    @property
    @abstractmethod
    def used_languages(self) -> tuple[Collection[str], Collection[str]]:
        """Those that it reads of the evaluated sentences, and of the axis sentences."""

    @property
    def corpora(self) -> dict[str, Corpus]:
        evaluated, for_axes = self.used_languages
        return {
            "corpus": _only(self.setup.evaluated, evaluated, None),
            "axes": _only(self.setup.axes.corpus, for_axes, _NOT_KEPT),
        }

    def decided(self) -> dict[str, Any]:
        whole, axes = self.setup.whole, self.setup.axis_corpus
        given = self.settings.axis_corpus
        axis_corpus = axes.source if axes and given is not None else None
        return super().decided() | {"corpus": whole.source, "axis_corpus": axis_corpus}

    def early_signature(self) -> str:
        """Before the step that signs its results is known."""
        corpus = self.setup.evaluated
        return signature_of(self.model, {"corpus": corpus.label, "n": len(corpus)})


def axis_claim(axes: Axes, languages: Sequence[str]) -> Claim:
    sentences = (own for language in languages for own in axes.sentences(language))
    return claim(CENTRES, map(axes.reader.key, sentences))


def translation_claims(step: TranslationStep, store: Store) -> Iterable[Claim]:
    yield axis_claim(step.axes, step.axis_languages)
    yield from output_claims(store, step.sources, step.condition_rows)


def _only(corpus: Corpus, languages: Collection[str], instead: str | None) -> Corpus:
    used = {
        corpus.match(ENGLISH),
        *filter(None, (find_language(tag, corpus.languages) for tag in languages)),
    }
    texts = {
        tag: own if tag in used else tuple(text and instead for text in own)
        for tag, own in corpus.texts.items()
    }
    return replace(corpus, texts=texts, parses={})
