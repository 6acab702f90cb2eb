"""Translating: prompts, and the units that generate, score and inspect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar, NamedTuple

import pyarrow as pa

from .. import scoring
from ..corpus import language_name
from ..errors import ModelError
from ..geometry.edits import Edit
from ..keys import content_key
from ..models import prompts
from ..models.batches import length_sorted_batches
from ..models.devices import resolve_device
from ..models.host import ModelHost
from ..models.identity import ENCODER, ModelFacts, ModelRef
from ..models.tokens import Passage, Tokenizer
from ..store.schema import GENERATIONS, INSPECTIONS, SCORES
from .checks import refuse_too_long
from .work import Rows

GENERATION_METHOD = 1
NONE = "none"  # the key of no edit


class Wanted(NamedTuple):
    """A translation to generate."""

    prompt: str  # its key
    language: str
    source: str
    edit_key: str = NONE
    edit: Edit | None = None


def checked_style(model: ModelRef, facts: ModelFacts, wanted: str, system: str) -> str:
    """How `model` is asked to translate. Refuses what it cannot do."""
    style = prompts.style_for(facts, model.label, wanted)
    if facts.kind == ENCODER:
        raise ModelError(
            f"{model.label} is an encoder, so it cannot generate translations. Choose a decoder or "
            f"an encoder-decoder."
        )
    if style == prompts.CHAT and not facts.has_chat_template:
        raise ModelError(f"{model.label} has no chat template. Use the style few-shot.")
    if system and style != prompts.CHAT:
        raise ModelError(f"A system prompt needs the style chat, and this run's is {style}.")
    return style


@dataclass(frozen=True)
class Translator:
    """Its `language` is the one that is not English, whichever way it translates."""

    model: ModelRef
    style: str
    template: str
    system: str
    examples: Mapping[str, Sequence[tuple[str, str]]]  # by target: English and its translation
    max_new_tokens: int

    def message(self, language: str, source: str) -> str:
        """The prompt, before any chat template."""
        name = language_name(language)
        shots = [
            f"{prompts.fill(self.template, name, english)} {translation}"
            for english, translation in self.examples.get(language, ())
        ]
        return "\n\n".join([*shots, prompts.fill(self.template, name, source)])

    def key(self, language: str, source: str) -> str:
        settings = [self.style, self.system, self.max_new_tokens]
        return content_key(
            GENERATION_METHOD, self.model.key, settings, self.message(language, source)
        )

    def fields(self) -> dict[str, object]:
        """For a signature."""
        return {
            "prompt": f"{self.style}@{content_key(self.template, self.system, self.examples)[:8]}",
            "greedy": self.max_new_tokens,
        }

    def prompt_ids(self, tokenizer: Tokenizer, language: str, source: str) -> list[int]:
        return tokenizer.ids(
            self._rendered(tokenizer, language, source), special=self._adds_special
        )

    def answered(self, tokenizer: Tokenizer, language: str, source: str, answer: str) -> Passage:
        """The prompt followed by `answer`."""
        prompt = self._rendered(tokenizer, language, source)
        gap = " " if self.style == prompts.FEW_SHOT else ""
        return tokenizer.passage(prompt + gap, answer, special=self._adds_special)

    def refuse_too_long(self, tokenizer: Tokenizer, language: str, source: str, name: str) -> None:
        length, new = len(self.prompt_ids(tokenizer, language, source)), self.max_new_tokens
        total = max(length, new) if self.style == prompts.SEQ2SEQ else length + new
        refuse_too_long(tokenizer, total, f"{name} with its prompt and {new} new tokens")

    def units(self, wanted: Sequence[Wanted], host: ModelHost) -> Iterator["GenerationUnit"]:
        texts = {row.prompt: (row.language, row.source) for row in wanted}
        ids = {k: self.prompt_ids(host.tokenizer(self.model), *text) for k, text in texts.items()}
        lengths = [len(ids[row.prompt]) + self.max_new_tokens for row in wanted]
        for indices in length_sorted_batches(lengths, host.generation_tokens()):
            rows = [wanted[index] for index in indices]
            yield GenerationUnit(
                self.model,
                [(row.prompt, row.edit_key) for row in rows],
                [ids[row.prompt] for row in rows],
                [row.edit for row in rows],
                self.max_new_tokens,
                one_line=self.style == prompts.FEW_SHOT,
            )

    @property
    def _adds_special(self) -> bool:
        return self.style != prompts.CHAT  # a chat template writes its own BOS

    def _rendered(self, tokenizer: Tokenizer, language: str, source: str) -> str:
        message = self.message(language, source)
        return tokenizer.chat(message, self.system) if self.style == prompts.CHAT else message


@dataclass(frozen=True)
class GenerationUnit:
    """One batch, which may mix sentences, axes and doses."""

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

    def run(self, host: ModelHost) -> Rows:
        from ..models.generation import Generation, generate

        model, tokenizer = host.model(self.model), host.tokenizer(self.model)

        def answer(rows: Sequence[int]) -> list[Generation]:
            ids, edits = [self.prompts[row] for row in rows], [self.edits[row] for row in rows]
            return generate(
                model, tokenizer, ids, edits, self.max_new_tokens, one_line=self.one_line
            )

        width = max(map(len, self.prompts)) + self.max_new_tokens
        parts = host.room(self.model, "generation").in_parts(range(self.items), width, answer)
        generations = [generation for part in parts for generation in part]
        return {
            GENERATIONS: pa.Table.from_pylist(
                [
                    {"prompt": prompt, "edit": edit, **asdict(generation)}
                    for (prompt, edit), generation in zip(self.keys, generations, strict=True)
                ]
            )
        }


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
    scorer: scoring.ScorerRef
    target: str

    def run(self, host: ModelHost) -> Rows:
        if self.scorer.is_lexical:
            scorer = scoring.load_scorer(self.scorer, "cpu")
        else:
            device = resolve_device(host.device)
            scorer = host.companion(self.scorer, lambda: scoring.load_scorer(self.scorer, device))
        columns = self.outputs.to_pydict()
        references = columns["reference"] if self.scorer.needs_references else None
        scores = scorer.score(self.target, columns["source"], columns["output"], references)
        return {
            SCORES: pa.table(
                {
                    "scoring": columns["scoring"],
                    "output": columns["output"],
                    "score": pa.array(scores.values, pa.float64()),
                    "statistics": pa.array(scores.statistics, pa.list_(pa.float64())),
                }
            )
        }


@dataclass(frozen=True)
class InspectionUnit(_OutputUnit):
    candidates: Sequence[str]

    def run(self, host: ModelHost) -> Rows:
        outputs, sources = self.outputs["output"].to_pylist(), self.outputs["source"].to_pylist()
        languages = scoring.detect_languages(outputs, self.candidates)
        return {
            INSPECTIONS: pa.table(
                {
                    "inspection": self.outputs["inspection"],
                    "output": outputs,
                    "output_language": pa.array(languages, pa.string()),
                    "empty": list(map(scoring.is_empty, outputs)),
                    "copied": list(map(scoring.is_copy, outputs, sources)),
                    "repetitive": list(map(scoring.is_repetitive, outputs)),
                }
            )
        }
