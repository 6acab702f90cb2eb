"""The settings that sweeps and geometry share, and what they come to for one model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from typing import Any

from ... import scoring
from ...corpus import Corpus, language_name
from ...corpus.holdout import ENGLISH, english_texts, hold_out, stratified_sample
from ...corpus.languages import find_language, parse_language, shortest_tags
from ...errors import CorpusError
from ...models import prompts
from ...models.identity import ModelFacts, ModelRef
from ...store import Store
from ..values import check_choice, listed, whole_number
from .axes import POOLINGS, Axes, StateReader
from .translator import Translator

AUTO = "auto"
SPLITS = ("median", "thirds")
_LEAST = {"limit": 1, "sample": 1, "seed": None, "shots": 0, "max_new_tokens": 1}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Plain values, named as the command line's options are."""

    encoding: str = "utf-8"
    limit: int | None = None
    sample: int | None = None
    seed: int = 0
    complexity: str | None = None
    axis_prompts: Mapping[str, str] = field(default_factory=dict)
    pooling: str = "mean"
    style: str = AUTO
    prompt: str | None = None
    system: str = ""
    shots: int = 4
    max_new_tokens: int = 200
    scorer: str = AUTO
    comet_python: str | None = None
    split: str = "median"

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(value, name, least))
        check_choice("pooling", self.pooling, POOLINGS)
        check_choice("style", self.style, (AUTO, prompts.CHAT, prompts.FEW_SHOT))
        check_choice("split", self.split, SPLITS)
        if self.limit is not None and self.sample is not None:
            raise CorpusError("Choose the first sentences (limit) or a sample, not both.")
        if self.complexity and self.sample is None:
            raise CorpusError("A complexity column is for stratifying a sample; ask for one.")

    def _listed(self, name: str, each: Callable[[Any], Any] = str) -> None:
        object.__setattr__(self, name, listed(name, getattr(self, name), each))

    def needed_languages(self) -> list[str]:
        """The names of all that the step may read, so that no others are downloaded."""
        return [ENGLISH, *self.axis_prompts]

    def values_of(self, kind: type["Settings"]) -> dict[str, Any]:
        """The values that a base class has too."""
        return {f.name: getattr(self, f.name) for f in fields(kind)}


@dataclass(frozen=True)
class Setup:
    """A model with its evaluated sentences and its axes."""

    model: ModelRef
    facts: ModelFacts
    whole: Corpus
    axis_corpus: Corpus | None
    settings: Settings

    def __post_init__(self) -> None:
        for name in ("whole", "axis_corpus"):
            if corpus := getattr(self, name):
                object.__setattr__(self, name, corpus.including(self.settings.needed_languages()))

    @cached_property
    def _held_out(self) -> tuple[Corpus, Corpus]:
        return hold_out(self.whole, self.axis_corpus)

    @cached_property
    def evaluated(self) -> Corpus:
        corpus, settings = self._held_out[0], self.settings
        if settings.sample is None:
            return corpus.select(limit=settings.limit)
        return stratified_sample(corpus, settings.sample, settings.seed, settings.complexity)

    @cached_property
    def axes(self) -> Axes:
        own = {
            self.language(name): prompts.check_template(template, f"axis prompt for {name}")
            for name, template in self.settings.axis_prompts.items()
        }
        reader = StateReader(self.model, self.facts, own, self.settings.pooling)
        return Axes(reader, self._held_out[1])

    def language(self, name: str) -> str:
        """The tag for a language that the corpus need not have. Its English is always `en`."""
        for exact, corpus in product((True, False), (self.whole, self._held_out[1])):
            if tag := find_language(name, corpus.languages, exact=exact):
                return ENGLISH if tag == find_language(ENGLISH, corpus.languages) else tag
        tag = parse_language(name)
        return shortest_tags([tag])[0] if tag else self.whole.match(name)

    def sentences(self, languages: Sequence[str]) -> Corpus:
        """The evaluated sentences in English and in those of `languages` that the corpus has."""
        corpus = self.evaluated
        texts = {tag: corpus.texts[tag] for tag in languages if tag in corpus.texts}
        return replace(corpus, texts={ENGLISH: english_texts(corpus), **texts})

    def translator(self, targets: Sequence[str]) -> Translator:
        return Translator.of(self.model, self.facts, self.settings, targets, self._examples)

    def _examples(self, target: str) -> list[tuple[str, str]]:
        """Few-shot examples are the first axis sentences, which are never evaluated."""
        shots = self.settings.shots
        rows = self.axes.translations(target)[:shots]
        if len(rows) < shots:
            raise CorpusError(
                f"A base model needs {shots} example translations into {language_name(target)}, "
                f"and the axis sentences have {len(rows)}. Give --axis-corpus, or lower --shots."
            )
        return [(" ".join(english.split()), " ".join(text.split())) for _, english, text in rows]

    def check_references(self, scorer: scoring.ScorerRef, targets: Sequence[str]) -> None:
        lacking = [t for t in targets if not any(self.evaluated.texts.get(t, ()))]
        if scorer.needs_references and lacking:
            raise CorpusError(
                f"{scorer.label} needs reference translations, and {self.whole.name} has none in "
                f"{', '.join(map(language_name, lacking))}. {scoring.KIWI} needs none."
            )

    def listed(self, scorer: scoring.ScorerRef | None) -> dict[str, object]:
        """The settings to list a step by."""
        return asdict(self.settings) | {
            "corpus": self.whole.source,
            "axis_corpus": self.axis_corpus and self.axis_corpus.source,
            "corpus_name": self.whole.name,
            "sentences": len(self.evaluated),
            "dtype": self.model.dtype,
            "scored_by": scorer and asdict(scorer),
        }


def choose_scorer(
    name: str, comet_python: str | None, store: Store
) -> tuple[scoring.ScorerRef, list[str]]:
    """The scorer, once access to it is proven, and what to tell the user about the choice."""
    try:
        wanted = scoring.KIWI if name == AUTO else name
        return scoring.identify_scorer(wanted, store.memos, comet_python), []
    except scoring.ScorerUnavailable as error:
        if name != AUTO or comet_python:
            raise
        note = f"Scoring with chrF, as the thesis's COMET-Kiwi cannot be had. {error}"
        return scoring.identify_scorer("chrf", store.memos), [note]
