"""Language axes: how a sentence's state is read, and the mean states that axes are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...corpus import Corpus, language_name
from ...corpus.holdout import AXIS_SENTENCES, ENGLISH, english_texts
from ...corpus.sources import STARTER, STARTER_AXES
from ...engine.work import Rows, Stage
from ...errors import CorpusError, GlottoscopeError, ModelError
from ...geometry.axes import contrastive_axis
from ...keys import content_key
from ...models import prompts
from ...models.host import ModelHost
from ...models.identity import ENCODER_DECODER, ModelFacts, ModelRef
from ...models.language_codes import find_code
from ...models.tokens import Passage, Tokenizer
from ...store import Store
from ...store.schema import CENTRES
from ...store.store import matrices
from ..checks import refuse_non_finite, refuse_unreadable, sentence_name, unknown_notes
from .names import prompt_name

MIN_AXIS_SENTENCES = 5


class Prompted(NamedTuple):
    """A sentence and its prompt."""

    name: str  # for messages
    parts: tuple[str, ...]  # all that the model is given, for keys
    language: str
    around: tuple[str, str]  # the prompt's own words, around the sentence or an encoder's English
    text: str
    english: str

    def passage(self, tokenizer: Tokenizer) -> Passage:
        before, after = map(tokenizer.marked, self.around)
        if not tokenizer.decoder_start:
            return tokenizer.passage(before, self.text, after)
        source = before + self.english + after
        return tokenizer.translation(source, self.text, ENGLISH, self.language)


@dataclass(frozen=True)
class StateReader:
    """How a sentence becomes one state per layer."""

    model: ModelRef
    facts: ModelFacts
    own_prompts: Mapping[str, str]  # the user's, by language
    pooling: str

    def template(self, language: str) -> str:
        codes = tuple((self.facts.targets or "").split())
        # A decoder with one target has no tag to lack, and can be made to write any text.
        if len(codes) > 1 and language != ENGLISH and not find_code(language, codes):
            raise ModelError(f"{self.model.label} cannot write {language_name(language)}.")
        template = self.own_prompts.get(language) or prompts.state_prompt(self.facts, language)
        if template is None:
            raise GlottoscopeError(
                f"We have no completion prompt in {language_name(language)}. Give your own "
                f'translation of "Continue the following sentence:", as in '
                f'--axis-prompt "{language}=... {{sentence}}".'
            )
        return template

    def prompted(self, sentence: int, language: str, text: str, english: str) -> Prompted:
        template, name = self.template(language), prompt_name(language, self.model.methods)
        around = prompts.around(template, name)
        if self.facts.kind == ENCODER_DECODER:
            parts = (english.join(around), text, language if self.facts.only_translates else "")
        else:
            parts = (around[0], text, around[1])
        called = sentence_name(sentence, language, text)
        return Prompted(called, parts, language, around, text, english)

    def key(self, sentences: Iterable[Prompted]) -> str:
        return content_key(
            self.model.methods.states, self.model.key, self.pooling, [s.parts for s in sentences]
        )

    def tokenized(self, sentences: Sequence[Prompted], host: ModelHost) -> list["Reading"]:
        tokenizer = host.tokenizer(self.model)
        readings = []
        for sentence in sentences:
            name, passage = sentence.name, sentence.passage(tokenizer)
            refuse_unreadable(tokenizer, passage, name)
            # Position 0 can have a hundred times the others' norm, so only "all" takes it.
            positions = {
                "mean": [position for position in passage.own if position],
                "last": [position for position in passage.own[-1:] if position],
                "all": list(range(len(passage.tokens.ids))),
            }[self.pooling]
            if not positions:
                raise CorpusError(f"There is no token after position 0 in {name}.")
            readings.append(Reading(name, passage, positions))
        return readings


class Reading(NamedTuple):
    name: str
    passage: Passage
    positions: list[int]  # those to average


def read_states(
    model: ModelRef, readings: Sequence[Reading], host: ModelHost
) -> NDArray[np.float32]:
    """(readings, layers, hidden)."""
    from ...models.passages import pooled_states

    loaded, lengths = host.model(model), [len(reading.passage) for reading in readings]
    states: dict[int, NDArray[np.float32]] = {}

    def read(rows: Sequence[int]) -> None:
        names, passages, positions = zip(*(readings[row] for row in rows), strict=True)
        pooled = pooled_states(loaded, passages, positions)
        refuse_non_finite(model, np.isfinite(np.abs(pooled).max(axis=2)).T, names)
        states.update(zip(rows, pooled, strict=True))

    for rows in host.batches(lengths):
        host.room(model, "states").in_parts(rows, lengths[rows[0]], read)
    return np.stack([states[row] for row in range(len(readings))])


@dataclass(frozen=True)
class CentreUnit:
    """One language's mean state over the axis sentences."""

    items: ClassVar[int] = 1
    cost: ClassVar[int] = 1
    model: ModelRef
    key: str
    readings: Sequence[Reading]

    def run(self, host: ModelHost) -> Rows:
        states = read_states(self.model, self.readings, host)
        parts = {"mean": states, "even": states[::2], "odd": states[1::2]}
        means = {n: [list(p.mean(0, dtype=float).astype(np.float32))] for n, p in parts.items()}
        passages = [reading.passage for reading in self.readings]
        unknown = sum(p.tokens.unknown for p in passages) / sum(len(p.own) for p in passages)
        return {CENTRES: pa.table({"centre": [self.key], "unknown_share": [unknown], **means})}


@dataclass(frozen=True)
class Axes:
    """The axes that a fixed set of sentences gives."""

    reader: StateReader
    corpus: Corpus

    @staticmethod
    def refuse_english(language: str) -> None:
        if language == ENGLISH:
            raise GlottoscopeError("English has no axis: every axis is a contrast with English.")

    def sentences(self, language: str) -> tuple[list[Prompted], list[Prompted]]:
        """The axis sentences that `language` has, and the same ones in English."""
        self.refuse_english(language)
        rows = self.translations(language)
        if len(rows) < MIN_AXIS_SENTENCES:
            raise CorpusError(
                f"There are too few sentences for the axis of {language_name(language)}: "
                f"{len(rows)} in {self.corpus.name}, and it takes at least {MIN_AXIS_SENTENCES} "
                f"({AXIS_SENTENCES} are usual). Take them from elsewhere with --axis-corpus."
            )
        return (
            [self.reader.prompted(n, language, text, english) for n, english, text in rows],
            [self.reader.prompted(n, ENGLISH, english, english) for n, english, _ in rows],
        )

    def translations(self, language: str) -> list[tuple[int, str, str]]:
        """Number, English text and translation of each axis sentence that has both."""
        try:
            texts = self.corpus.texts[self.corpus.match(language)]
        except CorpusError:
            return []
        rows = zip(self.corpus.sentences, english_texts(self.corpus), texts, strict=True)
        return [(number, english, text) for number, english, text in rows if english and text]

    def can_make(self, language: str) -> bool:
        try:
            self.sentences(language)
        except GlottoscopeError:
            return False
        return True

    def key(self, language: str) -> str:
        return content_key(*map(self.reader.key, self.sentences(language)))

    def fields(self, languages: Sequence[str]) -> dict[str, object]:
        """For a signature."""
        templates = [self.reader.template(language) for language in [ENGLISH, *languages]]
        return {
            "axes": f"{self.corpus.name}@{content_key([self.key(t) for t in languages])[:8]}",
            "axis-n": len(self.corpus),
            "axis-prompts": content_key(templates)[:8],
            "pooling": self.reader.pooling,
        }

    def notes(self, languages: Sequence[str]) -> list[str]:
        counts = {language: len(self.translations(language)) for language in languages}
        few = [f"{count} for {tag}" for tag, count in counts.items() if count < AXIS_SENTENCES]
        note = f"Axes rest on fewer than the thesis's {AXIS_SENTENCES} sentences: {', '.join(few)}."
        written = "The axis sentences are model-written: for trying the tool, not for publishing."
        return [note] * bool(few) + [written] * (self.corpus.source in (STARTER, STARTER_AXES))

    def unknown_notes(self, languages: Sequence[str], store: Store) -> list[str]:
        keys = {self.reader.key(self.sentences(tag)[0]): tag for tag in languages}
        rows = store.rows(CENTRES, keys, "centre, unknown_share").to_pylist()
        shares = {keys[row["centre"]]: row["unknown_share"] for row in rows}
        return unknown_notes(self.reader.model, {t: shares[t] for t in languages if shares.get(t)})

    def stages(self, languages: Sequence[str], store: Store, host: ModelHost) -> list[Stage]:
        sets = {self.reader.key(s): s for tag in languages for s in self.sentences(tag)}
        missing = store.missing(CENTRES, sets)
        units = [
            CentreUnit(self.reader.model, key, self.reader.tokenized(sentences, host))
            for key, sentences in sets.items()
            if key in missing
        ]
        return [Stage("axes", len(units), len(units), lambda: units)] if units else []

    def read(
        self, languages: Sequence[str], store: Store, part: str = "mean"
    ) -> dict[str, NDArray[np.float64]]:
        """The axes (layers, hidden) that are stored; with `part`, those of half the sentences."""
        keys = {tag: [*map(self.reader.key, self.sentences(tag))] for tag in languages}
        rows = store.rows(
            CENTRES, {key for pair in keys.values() for key in pair}, f"centre, {part}"
        )
        means = dict(zip(rows["centre"].to_pylist(), matrices(rows[part]), strict=True))
        return {
            tag: contrastive_axis(means[own], means[english])
            for tag, (own, english) in keys.items()
            if own in means and english in means
        }
