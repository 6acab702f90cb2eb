"""Greedy decoding under edits.

The loop is ours so that finished rows leave the batch, as a ruined translation often runs to the
limit, and so that no checkpoint's sampling or penalty settings can apply.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from ..errors import ModelError
from ..geometry.edits import Edit
from .answers import Answer, read_answer
from .editing import Editor
from .residual import encode, padded
from .stacks import GENERATION, LoadedModel, StackOutput
from .tokens import Tokenizer

_CACHE_NAMES = ("cache", "cache_params", "past_key_values")


@dataclass(frozen=True)
class Generation:
    output: str
    cut_off: bool
    norm_removed: float
    share_removed: float
    layer_norms: list[float]
    unanswered: bool = False


def generate(
    model: LoadedModel,
    tokenizer: Tokenizer,
    prompts: Sequence[Sequence[int]],
    edits: Sequence[Edit | None],
    max_new_tokens: int,
    *,
    stop: str = "",
    starts: Sequence[Sequence[int]] = (),
) -> list[Generation]:
    """Answer each of `prompts` under its edit, until an end token or the text `stop`.

    `starts` has each row's first tokens for an encoder-decoder's decoder, if not its usual ones.
    """
    model.require(GENERATION)
    model.refuse_unknown([*prompts, *filter(None, starts)])
    starts = starts or [tokenizer.decoder_start] * len(prompts)

    def shape(row: int) -> tuple[int, int]:
        return len(starts[row]), 0 if model.pads_left else len(prompts[row])

    found: dict[int, Generation] = {}
    for _, group in groupby(sorted(range(len(prompts)), key=shape), key=shape):
        rows = list(group)
        own = [(prompts[row], starts[row], edits[row]) for row in rows]
        found.update(zip(rows, _decode(model, tokenizer, own, max_new_tokens, stop), strict=True))
    return [found[row] for row in range(len(prompts))]


def end_tokens(model: LoadedModel, tokenizer: Tokenizer) -> set[int]:
    """Those that the checkpoint lists, and the one that ends a turn in its chat template."""
    listed = model.network.generation_config.eos_token_id
    ends = [*(listed if isinstance(listed, list) else [listed]), tokenizer.backend.eos_token_id]
    return {end for end in [*ends, tokenizer.turn_end] if isinstance(end, int)}


def _decode(
    model: LoadedModel,
    tokenizer: Tokenizer,
    rows: Sequence[tuple[Sequence[int], Sequence[int], Edit | None]],
    max_new_tokens: int,
    stop: str,
) -> list[Generation]:
    prompts, starts, edits = zip(*rows, strict=True)
    ends = end_tokens(model, tokenizer)
    written: list[list[int]] = [[] for _ in prompts]
    running = list(range(len(prompts)))
    may_stop = cache(lambda token: bool(stop) and stop[-1] in tokenizer.text([token]))

    def answer(row: int) -> Answer:
        return read_answer(tokenizer, prompts[row], written[row], stop)

    with torch.inference_mode():
        batch = Decoding(model, prompts, starts)
        last = range(batch.ids.shape[1] - 1, batch.ids.shape[1])
        editor = Editor(model.writer.blocks, edits, [last] * len(prompts))
        with editor.on():
            for _ in range(max_new_tokens):
                going = []
                for index, token in enumerate(batch.step()):
                    if token not in ends:
                        written[running[index]].append(token)
                        if not (may_stop(token) and answer(running[index]).ended):
                            going.append(index)
                # On the device, or the cache would copy it there for each layer.
                fewer = len(going) < len(running)
                kept = torch.tensor(going, device=model.device) if fewer else None
                running = [running[index] for index in going]
                if not running:
                    break
                batch.keep(kept)
                editor.advance(kept)

    answers = map(answer, range(len(prompts)))
    return [
        Generation(own.text, row in running, *removed, unanswered=own.unanswered)
        for row, (own, removed) in enumerate(zip(answers, editor.edits.removed(), strict=True))
    ]


class Decoding:
    """The rows that are still being decoded, and their key-value cache."""

    def __init__(
        self, model: LoadedModel, prompts: Sequence[Sequence[int]], starts: Sequence[Sequence[int]]
    ) -> None:
        self._model = model
        self._accepted = inspect.signature(model.network.forward).parameters
        self._cache: Any = None
        self._cache_name = next((n for n in _CACHE_NAMES if n in self._accepted), _CACHE_NAMES[-1])
        self._attends = hasattr(model.network.config.get_text_config(), "num_attention_heads")
        # Marian bans its padding token, which it was never trained to avoid.
        words = model.network.generation_config.bad_words_ids or ()
        self._banned = torch.tensor([word[0] for word in words if len(word) == 1], dtype=torch.long)
        self._encoded: Tensor | None = None
        if model.reader is model.writer:
            self.ids, self._mask = padded(prompts, model.device, "left")
        else:
            self._encoded, self._mask = encode(model, prompts)
            self.ids = torch.tensor(starts, device=model.device)

    def step(self) -> list[int]:
        """Each row's next token."""
        logits = self.logits()
        self._banned = self._banned.to(logits.device)
        best, tokens = logits.index_fill_(1, self._banned, -torch.inf).max(dim=-1)
        if not best.isfinite().all():
            ref = self._model.ref
            raise ModelError(f"{ref.label} has non-finite states (NaN or infinity) in {ref.dtype}.")
        self.append(tokens)
        return tokens.tolist()

    def logits(self) -> Tensor:
        """Of each row's next token: (rows, vocabulary)."""
        mask: Tensor | None = self._mask
        if self._encoded is None:
            positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -self.ids.shape[1] :]
            optional = {"position_ids": positions, "logits_to_keep": 1}
            inputs: dict[str, Any] = {k: v for k, v in optional.items() if k in self._accepted}
            inputs["input_ids"] = self.ids
            if self._cache is not None and not self._attends:
                mask = None  # a recurrent state has no earlier positions to mask
        else:
            encoded = StackOutput(self._encoded)
            inputs = {"decoder_input_ids": self.ids, "encoder_outputs": encoded}
        inputs[self._cache_name] = self._cache
        result = self._model.network(**inputs, attention_mask=mask, use_cache=True)
        self._cache = getattr(result, self._cache_name, None)
        if self._cache is None:
            raise ModelError("It keeps no key-value cache.")
        return result.logits[:, -1]

    def append(self, tokens: Tensor) -> None:
        self.ids = tokens[:, None].to(self.ids.device)
        if self._encoded is None:
            self._mask = torch.cat([self._mask, torch.ones_like(self.ids)], dim=1)

    def keep(self, rows: Tensor | None) -> None:
        if rows is not None:
            self._cache.reorder_cache(rows)
            self.ids, self._mask = self.ids[rows], self._mask[rows]
            self._encoded = (
                None if self._encoded is None else self._encoded[rows.to(self._encoded.device)]
            )
