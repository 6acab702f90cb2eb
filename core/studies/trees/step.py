"""The structure step: each sentence's trees, and their distances between languages."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...corpus import Corpus
from ...engine.work import (
    LARGEST_WINDOW,
    Stage,
    Step,
    signature_of,
    table_of,
    windows,
    within,
)
from ...errors import CorpusError
from ...keys import content_key
from ...models.host import ModelHost
from ...models.identity import ModelRef
from ...models.tokens import Passage
from ...signature import Signature
from ...store import Store
from ...store import structure as stored
from ...store.schema import TREES
from ...store.store import matrices
from ...structure.sentence_trees import SentenceTrees
from ..checks import refuse_too_long, sentence_name, unknown_notes
from .distance_units import distance_units
from .units import TreeItem, TreeUnit

_MANIFEST = pa.schema(
    {
        "sentence": pa.int32(),
        "language": pa.string(),
        "position": pa.int32(),
        "document": pa.string(),
        "text": pa.string(),
        "tree": pa.string(),
    }
)
_TOKENS_PER_SENTENCE = 128  # roughly, over a few languages
Row = dict[str, Any]  # of the manifest


@dataclass(frozen=True)
class TreeStep:
    """With `special_tokens` off, the model still reads those tokens but the trees omit them."""

    model: ModelRef
    corpus: Corpus
    special_tokens: bool = True

    @cached_property
    def key(self) -> str:
        return content_key(
            "structure",
            self.model.name,
            self._tree_settings,
            self.model.methods.distances,
            self.corpus.source,
            self.corpus.digest,
        )

    @property
    def signature(self) -> Signature:
        """One line with all that affects the results."""
        fields = {
            "special-tokens": "yes" if self.special_tokens else "no",
            "corpus": self.corpus.label,
            "languages": ",".join(self.corpus.languages),
            "n": len(self.corpus),
            "trees": self.model.methods.trees,
            "ted": self.model.methods.distances,
        }
        return signature_of(self.model, fields)

    @cached_property
    def manifest(self) -> pa.Table:
        """A row for each sentence in each language that has it, with the key of its trees."""
        corpus, settings = self.corpus, self._tree_settings

        def key(text: str, language: str) -> str:
            return content_key(settings, text, *[language] * self.model.may_tag_languages)

        rows = [
            (sentence, language, position, corpus.documents[row], text, key(text, language))
            for row, sentence in enumerate(corpus.sentences)
            for position, (language, texts) in enumerate(corpus.texts.items())
            if (text := texts[row]) is not None
        ]
        return table_of(rows, _MANIFEST)

    @property
    def _tree_settings(self) -> str:
        return content_key(self.model.methods.trees, self.model.key, self.special_tokens)

    def steps(self, store: Store) -> Iterator[Step]:
        yield self

    def trees(self, store: Store) -> dict[tuple[int, str], SentenceTrees]:
        """The trees that are stored, by sentence and language."""
        rows = stored.stored_trees(store, self.manifest)
        fields = rows.drop_columns("heads").to_pylist()
        return {
            (row["sentence"], row["language"]): SentenceTrees(
                tuple(row["tokens"]),
                tuple(range(len(heads))),
                heads.astype("int64"),
                row["text"],
                self.signature,
            )
            for row, heads in zip(fields, matrices(rows["heads"]), strict=True)
        }

    def notes(self, store: Store) -> list[str]:
        """Warnings about the stored trees."""
        return unknown_notes(self.model, stored.unknown_shares(store, self.manifest))

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        """Trees, then distances, for one window of sentences after another.

        Batches are sorted by length only within a window. So memory stays bounded, and the results
        so far are always the corpus's first sentences, not its longest.
        """
        missing = store.missing(TREES, self.manifest["tree"].to_pylist())
        unmeasured = stored.Pairing(self.manifest, self.model.methods.distances).unmeasured_counts(
            store
        )
        stages = []
        for window, passes in self.passes(missing, host):
            stages += passes
            if count := sum(unmeasured.get(sentence, 0) for sentence in window):
                pairing = stored.Pairing(
                    within(self.manifest, window), self.model.methods.distances
                )
                units = partial(distance_units, pairing, store)
                stages.append(Stage("distances", count, count, units, background=True))
        return stages

    def passes(
        self, trees: Set[str], host: ModelHost, **extras: bool
    ) -> Iterator[tuple[Sequence[int], list[Stage]]]:
        """Each window, with the stage for its share of `trees`. `extras` are `TreeUnit`'s."""
        keys = self.manifest["tree"].to_pylist()
        firsts = {key: row for row, key in reversed(list(enumerate(keys))) if key in trees}
        wanted = self.manifest.take(pa.array(sorted(firsts.values()), pa.int64()))
        if trees:
            wanted = wanted.append_column("length", [self._checked_lengths(wanted, host)])
        # A GPU needs more sentences to sort before its batches are full without padding.
        first = host.batch_tokens() // _TOKENS_PER_SENTENCE if trees else LARGEST_WINDOW
        for window in windows(self.corpus.sentences, first, growth=3):
            stages = []
            if len(rows := within(wanted, window)):
                units = partial(self._tree_units, rows, host, extras)
                cost = sum(rows["length"].to_pylist())
                stages.append(Stage("trees", len(rows), cost, units, independent=True))
            yield window, stages

    def _checked_lengths(self, rows: pa.Table, host: ModelHost) -> list[int]:
        tokenizer = host.tokenizer(self.model)
        # The longest first, as a large corpus takes minutes to tokenize.
        [longest] = rows.take([pc.binary_length(rows["text"]).to_numpy().argmax()]).to_pylist()
        # A translation model refuses a language that it lacks, and tags all others alike.
        languages = rows["language"].unique().to_pylist()
        empty = max(len(tokenizer.ids("", language)) for language in languages)
        length = len(tokenizer.ids(longest["text"], longest["language"]))
        refuse_too_long(tokenizer, length, _name(longest))
        lengths = tokenizer.count(rows["text"].to_pylist(), languages[0])
        for row, length in zip(rows.to_pylist(), lengths, strict=True):
            refuse_too_long(tokenizer, length, _name(row))
            if length <= empty:
                raise CorpusError(f"The tokenizer makes no tokens of {_name(row)}.")
        return lengths

    def _tree_units(
        self, rows: pa.Table, host: ModelHost, extras: Mapping[str, bool]
    ) -> Iterator[TreeUnit]:
        for indices in host.batches(rows["length"].to_pylist()):
            batch, items = rows.take(indices).to_pylist(), []
            texts, languages = ([row[name] for row in batch] for name in ("text", "language"))
            tokenized = host.tokenizer(self.model).tokenize_all(texts, languages)
            for row, tokens in zip(batch, tokenized, strict=True):
                own = [
                    p for p, added in enumerate(tokens.added) if self.special_tokens or not added
                ]
                items.append(TreeItem(row["tree"], _name(row), Passage(tokens, own)))
            yield TreeUnit(self.model, items, **extras)


def _name(row: Row) -> str:
    return sentence_name(row["sentence"], row["language"], row["text"])
