"""Translation into English, scored on its first sentence (structure paper, 4.2)."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from ...corpus import Corpus
from ...corpus.holdout import ENGLISH, source_texts
from ...engine.work import Stage, table_of, windows, within
from ...keys import content_key
from ...models.host import ModelHost
from ...scoring import ScorerRef
from ...store import Store
from ...store.metrics import with_generations, with_scores
from ..checks import sentence_name
from ..translation.output_units import ScoreUnit
from ..translation.translator import NONE, GenerationUnit, ReadyUnit, Translator, Wanted

_FIRST_SENTENCE = re.compile(r""".*?\.["'”’»)\]]*(?=\s|$)|.*""", re.DOTALL)
_SOURCES = pa.schema(
    {"sentence": pa.int32(), "position": pa.int32()}
    | dict.fromkeys(
        ["language", "document", "source", "reference", "prompt", "metric", "scoring"], pa.string()
    )
)


def first_sentence(text: str) -> str:
    """Up to the first full stop that ends a word, if there is one."""
    found = _FIRST_SENTENCE.match(text)
    assert found
    return found[0].rstrip()


@dataclass(frozen=True)
class IntoEnglishStep:
    translator: Translator
    corpus: Corpus  # the sources, and English for references
    scorers: Mapping[str, ScorerRef]

    @cached_property
    def sources(self) -> pa.Table:
        """A row for each sentence, language and scorer."""
        corpus, english, rows = self.corpus, self.corpus.match(ENGLISH), []
        method = self.translator.model.methods.scores
        scorers = {name: scorer.key(ENGLISH, method) for name, scorer in self.scorers.items()}
        for row, reference in enumerate(source_texts(corpus)):
            for position, (language, texts) in enumerate(corpus.texts.items()):
                if language != english and reference and (source := texts[row]):
                    start = [corpus.sentences[row], position, language, corpus.documents[row]]
                    start += [source, reference, self.translator.key(language, source)]
                    rows += [
                        [*start, name, content_key(key, source, reference)]
                        for name, key in scorers.items()
                    ]
        return table_of(rows, _SOURCES)

    def read(self, store: Store, sources: pa.Table | None = None) -> pa.Table:
        """`sources` with the `uncut` translation, its first sentence as `output`, and a score."""
        rows = with_generations(store, self.sources if sources is None else sources, NONE)
        outputs = [text and first_sentence(text) for text in rows["uncut"].to_pylist()]
        return with_scores(store, rows.append_column("output", pa.array(outputs, pa.string())))

    def check_prompts(self, store: Store, host: ModelHost) -> None:
        for row in _untranslated(self.read(store)):
            name = sentence_name(row["sentence"], row["language"], row["source"])
            tokenizer = host.tokenizer(self.translator.model)
            self.translator.refuse_too_long(tokenizer, row["language"], row["source"], name)

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        unscored = self.read(store).filter(pc.field("score").is_null())
        stages = []
        for window in windows(sorted(set(unscored["sentence"].to_pylist()))):
            sources, rows = within(self.sources, window), within(unscored, window)
            if count := len(_untranslated(rows)):
                units = partial(self._generation_units, sources, store, host)
                stages.append(Stage("translations", count, count, units))
            scores = partial(self._score_units, sources, store)
            stages.append(Stage("scores", len(rows), len(rows), scores))
        return stages

    def _generation_units(
        self, sources: pa.Table, store: Store, host: ModelHost
    ) -> Iterator[GenerationUnit]:
        rows = _untranslated(self.read(store, sources))
        wanted = [Wanted(row["prompt"], row["language"], row["source"]) for row in rows]
        return self.translator.units(wanted, host)

    def _score_units(self, sources: pa.Table, store: Store) -> Iterator[ScoreUnit]:
        unscored = self.read(store, sources).filter(pc.field("score").is_null())
        for name, scorer in self.scorers.items():
            if len(rows := unscored.filter(pc.field("metric") == name)):
                yield ScoreUnit(
                    rows.append_column("items", pa.repeat(1, len(rows))), scorer, ENGLISH
                )


@dataclass(frozen=True)
class ReadyStep:
    """Refuses a model that cannot generate, ahead of the work that precedes its translations."""

    translation: IntoEnglishStep

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        unit = ReadyUnit(self.translation.translator.model)
        needed = _untranslated(self.translation.read(store))
        return [Stage("checks", 1, 1, lambda: [unit])] if needed else []


def _untranslated(rows: pa.Table) -> list[dict]:
    """One row for each prompt."""
    lacking = rows.filter(pc.field("uncut").is_null()).to_pylist()
    return list({row["prompt"]: row for row in lacking}.values())
