"""Translating: prompts, and the unit of work that generates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol, Self

import pyarrow as pa

from ...corpus.holdout import ENGLISH
from ...engine.work import Rows
from ...errors import GlottoscopeError, ModelError
from ...geometry.edits import Edit
from ...keys import content_key
from ...models import prompts
from ...models.batches import length_sorted_batches
from ...models.host import ModelHost
from ...models.identity import ENCODER, ModelFacts, ModelRef
from ...models.tokens import Passage, Tokenizer
from ...store.schema import GENERATIONS
from ..checks import refuse_too_long
from .names import prompt_name

NONE = "none"  # the key of no edit


class Wanted(NamedTuple):
    """A translation to generate."""

    prompt: str  # its key
    language: str
    source: str
    edit_key: str = NONE
    edit: Edit | None = None


class Asking(Protocol):
    """The settings that say how a model is asked to translate."""

    @property
    def style(self) -> str: ...
    @property
    def prompt(self) -> str | None: ...
    @property
    def system(self) -> str: ...
    @property
    def max_new_tokens(self) -> int: ...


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

    @classmethod
    def of(
        cls,
        model: ModelRef,
        facts: ModelFacts,
        asking: Asking,
        languages: Sequence[str],
        examples: Callable[[str], Sequence[tuple[str, str]]] = lambda _: (),
        *,
        into_english: bool = False,
    ) -> Self:
        """From English into `languages`, or the other way. Refuses what the model cannot do."""
        style = checked_style(model, facts, asking.style, asking.system)
        ours = prompts.INTO_ENGLISH_PROMPTS if into_english else prompts.TRANSLATION_PROMPTS
        template = prompts.check_template(asking.prompt or ours[style], "prompt")
        if into_english:
            return cls(model, style, template, asking.system, {}, asking.max_new_tokens)
        if ENGLISH in languages:
            raise GlottoscopeError("English cannot be a target: translation starts from it.")
        shots = {tag: examples(tag) for tag in languages} if style == prompts.FEW_SHOT else {}
        if "{language}" not in template and len(languages) > 1 and not any(shots.values()):
            raise GlottoscopeError(
                "The prompt must hold {language}, or it would be the same for every target."
            )
        return cls(model, style, template, asking.system, shots, asking.max_new_tokens)

    def message(self, language: str, source: str) -> str:
        """The prompt, before any chat template."""
        name = prompt_name(language, self.model.methods)
        shots = [
            f"{prompts.fill(self.template, name, english)} {translation}"
            for english, translation in self.examples.get(language, ())
        ]
        return "\n\n".join([*shots, prompts.fill(self.template, name, source)])

    def key(self, language: str, source: str) -> str:
        settings = [self.style, self.system, self.max_new_tokens]
        return content_key(
            self.model.methods.generation, self.model.key, settings, self.message(language, source)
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
        from ...models.generation import Generation, generate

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
