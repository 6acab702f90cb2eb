"""Translating from English: prompts, and the units that generate, score and inspect."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

import pyarrow as pa

from .. import scoring
from ..corpus import language_name
from ..geometry.edits import Edit
from ..keys import content_key
from ..models import prompts
from ..models.devices import resolve_device
from ..models.host import ModelHost
from ..models.identity import ModelRef
from ..models.tokens import Passage, Tokenizer
from ..store.schema import GENERATIONS, INSPECTIONS, SCORES, Table

GENERATION_METHOD = 1


@dataclass(frozen=True)
class Translator:
    model: ModelRef
    style: str
    template: str
    system: str
    examples: Mapping[str, Sequence[tuple[str, str]]]  # by target: English and its translation
    max_new_tokens: int

    def message(self, target: str, source: str) -> str:
        """The prompt, before any chat template."""
        name = language_name(target)
        shots = [
            f"{prompts.fill(self.template, name, english)} {translation}"
            for english, translation in self.examples.get(target, ())
        ]
        return "\n\n".join([*shots, prompts.fill(self.template, name, source)])

    def key(self, target: str, source: str) -> str:
        settings = [self.style, self.system, self.max_new_tokens]
        return content_key(
            GENERATION_METHOD, self.model.key, settings, self.message(target, source)
        )

    def fields(self) -> dict[str, object]:
        """For a signature."""
        return {
            "prompt": f"{self.style}@{content_key(self.template, self.system, self.examples)[:8]}",
            "greedy": self.max_new_tokens,
        }

    def prompt_ids(self, tokenizer: Tokenizer, target: str, source: str) -> list[int]:
        return tokenizer.ids(self._rendered(tokenizer, target, source), special=self._adds_special)

    def answered(self, tokenizer: Tokenizer, target: str, source: str, answer: str) -> Passage:
        """The prompt followed by `answer`."""
        prompt = self._rendered(tokenizer, target, source)
        gap = " " if self.style == prompts.FEW_SHOT else ""
        return tokenizer.passage(prompt + gap, answer, special=self._adds_special)

    @property
    def _adds_special(self) -> bool:
        return self.style != prompts.CHAT  # a chat template writes its own BOS

    def _rendered(self, tokenizer: Tokenizer, target: str, source: str) -> str:
        message = self.message(target, source)
        return tokenizer.chat(message, self.system) if self.style == prompts.CHAT else message


@dataclass(frozen=True)
class GenerationUnit:
    """One batch, which may mix sentences, axes and doses."""

    table: ClassVar[Table] = GENERATIONS
    model: ModelRef
    keys: Sequence[tuple[str, str]]  # prompt and edit
    prompts: Sequence[Sequence[int]]
    edits: Sequence[Edit | None]
    max_new_tokens: int
    one_line: bool

    @property
    def items(self) -> int:
        return len(self.keys)

    cost = items

    def run(self, host: ModelHost) -> pa.Table:
        from ..models.generation import generate

        model, tokenizer = host.model(self.model), host.tokenizer(self.model)
        generations = generate(
            model, tokenizer, self.prompts, self.edits, self.max_new_tokens, one_line=self.one_line
        )
        return pa.Table.from_pylist(
            [
                {"prompt": prompt, "edit": edit, **asdict(generation)}
                for (prompt, edit), generation in zip(self.keys, generations, strict=True)
            ]
        )


@dataclass(frozen=True)
class _OutputUnit:
    model: ClassVar[None] = None
    outputs: pa.Table  # with their keys, sources and references, and the `items` that each serves

    @property
    def items(self) -> int:
        return sum(self.outputs["items"].to_pylist())

    cost = items


@dataclass(frozen=True)
class ScoreUnit(_OutputUnit):
    table: ClassVar[Table] = SCORES
    scorer: scoring.ScorerRef
    target: str

    def run(self, host: ModelHost) -> pa.Table:
        device = "cpu" if self.scorer.is_lexical else resolve_device(host.device)
        scorer = host.companion(self.scorer, lambda: scoring.load_scorer(self.scorer, device))
        columns = self.outputs.to_pydict()
        references = columns["reference"] if self.scorer.needs_references else None
        scores = scorer.score(self.target, columns["source"], columns["output"], references)
        return pa.table(
            {
                "scoring": columns["scoring"],
                "output": columns["output"],
                "score": pa.array(scores.values, pa.float64()),
                "statistics": pa.array(scores.statistics, pa.list_(pa.float64())),
            }
        )


@dataclass(frozen=True)
class InspectionUnit(_OutputUnit):
    table: ClassVar[Table] = INSPECTIONS
    candidates: Sequence[str]

    def run(self, host: ModelHost) -> pa.Table:
        outputs, sources = self.outputs["output"].to_pylist(), self.outputs["source"].to_pylist()
        languages = scoring.detect_languages(outputs, self.candidates)
        return pa.table(
            {
                "inspection": self.outputs["inspection"],
                "output": outputs,
                "output_language": pa.array(languages, pa.string()),
                "empty": list(map(scoring.is_empty, outputs)),
                "copied": list(map(scoring.is_copy, outputs, sources)),
                "repetitive": list(map(scoring.is_repetitive, outputs)),
            }
        )
