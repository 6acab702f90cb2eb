"""From the metrics that a user wants to their steps, and to what a model cannot give."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

from ...corpus import Corpus
from ...corpus.holdout import ENGLISH
from ...engine.work import Rows, Stage, Step, listing
from ...errors import CorpusError
from ...keys import content_key
from ...models import prompts
from ...models.host import ModelHost
from ...models.identity import DECODER, ENCODER, ModelFacts, ModelRef
from ...scoring import ScorerRef
from ...scoring.typology import TYPOLOGY_SOURCE
from ...store import Store
from ..translation.setup import AUTO
from ..translation.translator import Translator
from ..trees.step import TreeStep
from ..values import check_choice, listed, whole_number
from .into_english import IntoEnglishStep
from .passes import PassStep

# Metrics that come from the same work are asked for together, by either name.
KINDS = {
    "tokens": ("tokens",),
    "perplexity": ("perplexity",),
    "similarity": ("cosine", "l2"),
    "translation": ("bleu", "chrf", "ter"),
    "typology": ("syntactic", "featural"),
}
KIND_OF = {metric: kind for kind, metrics in KINDS.items() for metric in metrics}
# A name for readers, and a format for values.
LABELS = {
    "tokens": ("Tokens", ".2f"),
    "perplexity": ("Perplexity", ",.2f"),
    "cosine": ("Cosine similarity", ".3f"),
    "l2": ("L2 distance", ",.2f"),
    "bleu": ("BLEU into English", ".2f"),
    "chrf": ("chrF into English", ".2f"),
    "ter": ("TER into English", ".2f"),
    "syntactic": ("Syntactic distance", ".3f"),
    "featural": ("Featural distance", ".3f"),
    "length_ratio": ("Length ratio", ".2f"),
}


@dataclass(frozen=True, kw_only=True)
class MetricsSettings:
    """Named as the command line's options are. No `metrics` means all."""

    metrics: Sequence[str] = ()
    style: str = AUTO
    prompt: str | None = None
    system: str = ""
    max_new_tokens: int = 200

    def __post_init__(self) -> None:
        names = listed("metrics", self.metrics, str.lower) or KINDS
        for name in names:
            check_choice("metric", name, list({**KINDS, **KIND_OF}))
        check_choice("style", self.style, (AUTO, prompts.CHAT, prompts.FEW_SHOT))
        wanted = {KIND_OF.get(name, name) for name in names}
        object.__setattr__(self, "metrics", tuple(kind for kind in KINDS if kind in wanted))
        new_tokens = whole_number(self.max_new_tokens, "max_new_tokens", least=1)
        object.__setattr__(self, "max_new_tokens", new_tokens)


@dataclass(frozen=True)
class MetricsAnalysis:
    """`whole` is the corpus that `structure` chose from: its English gives the references."""

    kind: ClassVar[str] = "metrics"
    structure: TreeStep
    facts: ModelFacts
    whole: Corpus
    settings: MetricsSettings

    def __post_init__(self) -> None:
        if not len(self.structure.manifest):
            raise CorpusError("None of the chosen sentences is there in the chosen languages.")
        references = [ENGLISH] if "translation" in self.settings.metrics else []
        needed = [*self.structure.corpus.languages, *references]
        object.__setattr__(self, "whole", self.whole.including(needed))

    @property
    def model(self) -> ModelRef:
        return self.structure.model

    @property
    def key(self) -> str:
        translated = self.translation and self.translation.sources["scoring"].to_pylist()
        return content_key(self.kind, self.structure.key, self.signature, translated)

    @cached_property
    def unavailable(self) -> dict[str, str]:
        """For each kind of metric that is wanted but cannot be had, the reason."""
        corpus, kind, reasons = self.structure.corpus, self.facts.kind, {}
        if kind != DECODER:
            reasons["perplexity"] = (
                f"{self.model.label} is an {kind}, so it gives a text by itself no probability."
            )
        if not corpus.pairs:
            reasons["similarity"] = "It takes a sentence in two languages."
        if len(corpus.languages) < 2:
            reasons["typology"] = "It takes two languages."
        if kind == ENCODER:
            reasons["translation"] = f"{self.model.label} is an encoder, so it cannot generate."
        elif self._with_english is None:
            reasons["translation"] = (
                "It takes a sentence in English (tagged en) and in another language."
            )
        return {name: reasons[name] for name in self.settings.metrics if name in reasons}

    @property
    def kinds(self) -> list[str]:
        """Those that are wanted and can be had."""
        return [name for name in self.settings.metrics if name not in self.unavailable]

    @cached_property
    def passes(self) -> PassStep | None:
        if not {"tokens", "perplexity", "similarity"} & {*self.kinds}:
            return None
        return PassStep(self.structure, "similarity" in self.kinds, "perplexity" in self.kinds)

    @cached_property
    def translation(self) -> IntoEnglishStep | None:
        if "translation" not in self.kinds:
            return None
        settings, corpus = self.settings, self._with_english
        assert corpus
        translator = Translator.of(
            self.model, self.facts, settings, corpus.languages, into_english=True
        )
        scorers = {
            name: ScorerRef(name, self.model.methods.sacrebleu, True)
            for name in KINDS["translation"]
        }
        return IntoEnglishStep(translator, corpus, scorers)

    @cached_property
    def signature(self) -> str:
        fields: dict[str, object] = {"metrics": ",".join(self.kinds) or "none"}
        if step := self.translation:
            each = (s.signature(ENGLISH, c) for s in step.scorers.values() for c in (True, False))
            fields |= step.translator.fields() | {"references": step.corpus.label}
            fields["scorer"] = "".join(f"[{signature}]" for signature in dict.fromkeys(each))
        if "typology" in self.kinds:
            fields["typology"] = TYPOLOGY_SOURCE
        fields["method"] = (
            f"{self.model.methods.means}.{self.model.methods.losses}.{self.model.methods.generation}"
        )
        return "|".join([self.structure.signature, *(f"{k}:{v}" for k, v in fields.items())])

    def steps(self, store: Store) -> Iterator[Step]:
        yield self
        if self.passes:
            yield self.passes
            yield self.structure
        if self.translation:
            yield self.translation

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        """No work of its own. It refuses a prompt that is too long before the passes begin."""
        if self.translation:
            self.translation.check_prompts(store, host)
        return []

    def record(self) -> Rows:
        own = asdict(self.settings)
        own["english_prompt"] = own.pop("prompt")
        return listing(self, self.structure.settings | own, {})

    @cached_property
    def _with_english(self) -> Corpus | None:
        """The chosen sentences with their English, if any has that and another language."""
        chosen = self.structure.corpus
        try:
            english = self.whole.match(ENGLISH)
        except CorpusError:
            return None
        rows = {sentence: row for row, sentence in enumerate(self.whole.sentences)}
        both = self.whole.select([english, *chosen.languages])
        both = both.take([rows[sentence] for sentence in chosen.sentences])
        cells = zip(*both.texts.values(), strict=True)
        return both if any(first and any(others) for first, *others in cells) else None
