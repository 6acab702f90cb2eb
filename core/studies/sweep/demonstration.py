"""One sentence under all doses of one pair, and its trees with and without the edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ...charts.ablation import output_name
from ...charts.word_diff import word_diff
from ...corpus import Corpus
from ...engine.work import Stage, Step
from ...keys import content_key
from ...methods import Methods
from ...models.host import ModelHost
from ...store import Store
from ...store.schema import TREES
from ...store.store import matrices
from ...structure.sentence_trees import SentenceTrees
from ..checks import refuse_unreadable, sentence_name
from ..translation.step import Pair, TranslationStep
from ..trees.units import TreeItem, TreeUnit
from .results import FLAGS, Sweep


@dataclass(frozen=True)
class Demonstration:
    """Its translations have the keys that they have in any sweep, so stored ones are reused."""

    sweep: TranslationStep

    @classmethod
    def of(cls, sweep: TranslationStep, pair: Pair, sentence: Corpus) -> Self:
        """`sentence` is one row in the source and, if there is a reference, in the target."""
        scorer = None if sweep.scorer and sweep.scorer.type.in_memory else sweep.scorer
        if scorer and scorer.needs_references and not any(sentence.texts.get(pair.target, ())):
            scorer = None
        single = replace(sweep, corpus=sentence, pairs=(pair,), scorer=scorer)
        single = replace(single, other_languages=sweep.languages)
        return cls(replace(single, controls=(), unrelated={}, repeats=False))

    @property
    def key(self) -> str:
        return content_key("demonstration", self.sweep.key)

    def steps(self, store: Store) -> Iterator[Step]:
        yield self.sweep
        if trees := self.edited_trees(Sweep.read(self.sweep, store)):
            yield trees

    def edited_trees(self, results: Sweep) -> "EditedTrees | None":
        """None if the baseline is empty, and so has no tree."""
        baseline = results.frame["output"].iloc[0]
        return EditedTrees(self.sweep, baseline) if baseline else None


@dataclass(frozen=True)
class EditedTrees:
    """The trees of the baseline translation, teacher-forced under each dose.

    The tokens are the same at every dose, so only the edit can change a tree.
    """

    sweep: TranslationStep
    baseline: str

    @cached_property
    def keys(self) -> dict[float, tuple[str, str]]:
        """For each dose, the keys of its edit and of its trees."""
        prompt = self.sweep.sources["prompt"][0].as_py()
        return {
            condition.alpha: (
                edit,
                edited_tree_key(prompt, self.baseline, edit, self.sweep.model.methods),
            )
            for condition, edit in self.sweep.conditions.items()
        }

    def read(self, store: Store) -> dict[float, SentenceTrees]:
        """By dose; empty until all are stored."""
        rows = store.rows(TREES, [tree for _, tree in self.keys.values()])
        stored = {key: row for row, key in enumerate(rows["tree"].to_pylist())}
        if len(stored) < len(self.keys):
            return {}
        heads, tokens = matrices(rows["heads"]), tuple(rows["tokens"][0].as_py())
        layers, signature = tuple(range(len(heads[0]))), self.sweep.signature
        return {
            alpha: SentenceTrees(
                tokens,
                layers,
                heads[stored[tree]].astype("int64"),
                self.baseline,
                signature.plus({"trees": self.sweep.model.methods.trees, "alpha": f"{alpha:g}"}),
            )
            for alpha, (_, tree) in self.keys.items()
        }

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        if self.read(store):
            return []
        sweep, tokenizer = self.sweep, host.tokenizer(self.sweep.model)
        [source] = sweep.sources.to_pylist()
        name = "the translation of " + sentence_name(
            source["sentence"], sweep.source, source["source"]
        )
        passage = sweep.translator.answered(
            tokenizer, source["target"], source["source"], self.baseline
        )
        refuse_unreadable(tokenizer, passage, name)
        edits = sweep.edits(store)
        items = [TreeItem(tree, name, passage, edits[edit]) for edit, tree in self.keys.values()]
        unit = TreeUnit(sweep.model, items)
        return [Stage("trees", unit.items, unit.cost, lambda: [unit])]


def edited_tree_key(prompt: str, baseline: str, edit: str, methods: Methods) -> str:
    return content_key(methods.trees, prompt, baseline, edit)


def dose_content(results: Sweep, pair: Pair, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One sentence's `rows` of a sweep, by dose from 0."""
    doses = []
    for row in rows:
        before, after = word_diff(rows[0]["output"], row["output"])
        scored = row["score"] is not None
        doses.append(
            {
                "alpha": row["alpha"],
                "label": f"{row['alpha']:g}",
                "before": before,
                "after": after,
                "score": f"{results.scorer} {row['score']:{results.digits}}" if scored else "",
                "change": f"{row['delta']:+{results.digits}}" if scored else "",
                "language": output_name(row["output_language"], row["empty"], row["repetitive"]),
                "astray": row["output_language"] != pair.target,
                "flags": [flag.replace("_", " ") for flag in FLAGS if row[flag]],
            }
        )
    removed = f"{results.axes.label(pair.axis)} axis removed"
    return {"source": rows[0]["source"], "removed": removed, "doses": doses}
