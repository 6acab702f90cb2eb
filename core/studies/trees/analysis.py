"""The trees of one typed sentence."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from ...corpus import Corpus
from ...corpus.corpus import UNNAMED
from ...corpus.languages import parse_language, shortest_tags
from ...engine.work import Step
from ...errors import CorpusError
from ...store import Store
from ...store.export import signed_table
from ...structure.sentence_trees import SentenceTrees
from ..analysis import Analysis, Sources
from .settings import TreesSettings
from .step import TreeStep

if TYPE_CHECKING:
    from ...figures.blocks import Block


class TreesAnalysis(Analysis[TreesSettings, SentenceTrees]):
    def __init__(self, settings: TreesSettings, sources: Sources) -> None:
        name = settings.language
        if name and not parse_language(name):
            raise CorpusError(f"{name!r} is not a language. Give a code, as in de, or a name.")
        [tag] = shortest_tags([parse_language(name) or name]) if name else [UNNAMED]
        sentence = Corpus.typed({tag: settings.text})
        super().__init__(settings, sources)
        self.trees = TreeStep(self.model, sentence, settings.special_tokens, settings.unit)
        if not len(self.trees.manifest):
            raise CorpusError(f"The sentence {settings.text!r} has no words: no letter or digit.")

    @property
    def key(self) -> str:
        return self.trees.key

    def steps(self, store: Store) -> Iterator[Step]:
        yield self.trees

    def signature(self, store: Store) -> str:
        return self.trees.signature

    def results(self, store: Store) -> SentenceTrees | None:
        return next(iter(self.trees.trees(store).values()), None)

    def warnings(self, results: SentenceTrees, store: Store) -> list[str]:
        return self.trees.notes(store)

    def printout(self, results: SentenceTrees) -> str:
        return results.to_json()

    def described(self, store: Store) -> Iterable[str]:
        from ..paragraph import trees_made

        return [trees_made(self.trees)]

    def blocks(self, results: SentenceTrees, store: Store, sentences: int) -> Iterable["Block"]:
        from ...figures.blocks import Block
        from ...figures.notebook import sentence_content

        return [Block("trees", {"": sentence_content(results)})]

    def outputs(self, results: SentenceTrees) -> Mapping[str, Callable[[], pa.Table | bytes]]:
        if self.settings.out and self.settings.out.suffix.lower() == ".conllu":
            return {"out": lambda: results.to_conllu().encode()}
        spans: Sequence[tuple[int | None, ...]] = results.spans or [(None, None)] * len(
            results.tokens
        )
        rows = [
            {"layer": layer, "position": position, "token": token, "head": head}
            | dict(zip(("start", "stop"), spans[position], strict=True))
            for layer, heads in zip(results.layers, results.heads.tolist(), strict=True)
            for position, (token, head) in enumerate(zip(results.tokens, heads, strict=True))
        ]
        return {"out": lambda: signed_table(rows, results.signature)}
