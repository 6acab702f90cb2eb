"""Greedy decoding under edits.

The loop is ours so that finished rows leave the batch, as a ruined translation often runs to the
limit, and so that no checkpoint's sampling or penalty settings can apply.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from ..errors import ModelError
from ..geometry.edits import Edit
from .editing import Editor
from .loading import LoadedModel, refuse_missing
from .residual import encode, padded
from .tokens import Tokenizer


@dataclass(frozen=True)
class Generation:
    output: str
    cut_off: bool
    norm_removed: float
    share_removed: float


def generate(
    model: LoadedModel,
    tokenizer: Tokenizer,
    prompts: Sequence[Sequence[int]],
    edits: Sequence[Edit | None],
    max_new_tokens: int,
    *,
    one_line: bool = False,
) -> list[Generation]:
    """Answer each of `prompts` under its edit. With `one_line`, a line break ends an answer."""
    refuse_missing(model.ref, model.missing)
    ends = model.network.generation_config.eos_token_id
    ends = {tokenizer.backend.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
    answers: list[list[int]] = [[] for _ in prompts]
    running = list(range(len(prompts)))
    breaks_line = cache(lambda token: "\n" in tokenizer.text([token]))

    with torch.inference_mode():
        batch = _Batch(model, prompts, tokenizer.decoder_start)
        editor = Editor(edits, [batch.ids.shape[1] - 1] * len(prompts))
        with editor.on(model.writer.blocks):
            for _ in range(max_new_tokens):
                going = []
                for index, token in enumerate(batch.step()):
                    if token not in ends:
                        answers[running[index]].append(token)
                        if not (one_line and breaks_line(token)):
                            going.append(index)
                # On the device, or the cache would copy it there for each layer.
                fewer = len(going) < len(running)
                kept = torch.tensor(going, device=model.device) if fewer else None
                running = [running[index] for index in going]
                if not running:
                    break
                batch.keep(kept)
                editor.advance(kept)

    texts = map(tokenizer.text, answers)
    return [
        Generation(
            (text.partition("\n")[0] if one_line else text).strip(), row in running, *removed
        )
        for row, (text, removed) in enumerate(zip(texts, editor.removed(), strict=True))
    ]


class _Batch:
    """The rows that are still being decoded, and their key-value cache."""

    def __init__(
        self, model: LoadedModel, prompts: Sequence[Sequence[int]], start: int | None
    ) -> None:
        self._model = model
        self._accepted = inspect.signature(model.network.forward).parameters
        self._cache: Any = None
        # Newer versions of transformers renamed it.
        self._cache_name = "cache" if "cache" in self._accepted else "past_key_values"
        self._encoded: Tensor | None = None
        if start is None:
            self.ids, self._mask = padded(prompts, model.device, "left")
        else:
            self._encoded, self._mask = encode(model, prompts)
            self.ids = torch.full((len(prompts), 1), start, device=model.device)

    def step(self) -> list[int]:
        """Each row's next token."""
        if self._encoded is None:
            positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -self.ids.shape[1] :]
            optional = {"position_ids": positions, "logits_to_keep": 1}
            inputs: dict[str, Any] = {k: v for k, v in optional.items() if k in self._accepted}
            inputs["input_ids"] = self.ids
        else:
            encoded = BaseModelOutput(self._encoded)
            inputs = {"decoder_input_ids": self.ids, "encoder_outputs": encoded}
        inputs[self._cache_name] = self._cache
        result = self._model.network(**inputs, attention_mask=self._mask, use_cache=True)
        best, tokens = result.logits[:, -1].max(dim=-1)
        ref = self._model.ref
        if not best.isfinite().all():
            raise ModelError(f"{ref.label} has non-finite states (NaN or infinity) in {ref.dtype}.")
        self._cache = getattr(result, self._cache_name, None)
        if self._cache is None:
            raise ModelError(f"{ref.label} keeps no key-value cache, so it cannot be decoded here.")
        self.ids = tokens[:, None].to(self.ids.device)
        if self._encoded is None:
            self._mask = torch.cat([self._mask, torch.ones_like(self.ids)], dim=1)
        return tokens.tolist()

    def keep(self, rows: Tensor | None) -> None:
        if rows is not None:
            self._cache.reorder_cache(rows)
            self.ids, self._mask = self.ids[rows], self._mask[rows]
            self._encoded = (
                None if self._encoded is None else self._encoded[rows.to(self._encoded.device)]
            )
