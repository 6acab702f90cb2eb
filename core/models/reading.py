"""How well a model predicts given answers under edits."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..geometry.edits import Edit
from .batches import length_sorted_batches
from .editing import Editor
from .likelihood import token_losses
from .residual import read_layers
from .stacks import GENERATION, PERPLEXITY, LoadedModel
from .tokens import Tokenizer


@dataclass(frozen=True)
class Reading:
    losses: list[float]  # of each token of the answer, in nats
    norm_removed: float
    share_removed: float
    layer_norms: list[float]


def read_answers(
    model: LoadedModel,
    tokenizer: Tokenizer,
    prompts: Sequence[Sequence[int]],
    answers: Sequence[Sequence[int]],
    edits: Sequence[Edit | None],
    *,
    starts: Sequence[Sequence[int]] = (),
) -> list[Reading]:
    """Read each of `answers` after its prompt, edited as if it were being generated.

    `starts` has each row's first tokens for an encoder-decoder's decoder, if not its usual ones.
    """
    model.require(GENERATION)
    model.require(PERPLEXITY)
    model.refuse_unknown(answers)
    two_stacks = model.reader is not model.writer
    before = (starts or [tokenizer.decoder_start] * len(prompts)) if two_stacks else prompts
    texts = [[*first, *answer[:-1]] for first, answer in zip(before, answers, strict=True)]
    found = {}
    for rows in length_sorted_batches(list(map(len, texts)), 1024):
        spans = [range(len(before[row]) - 1, len(texts[row])) for row in rows]
        editor = Editor(model.writer.blocks, [edits[row] for row in rows], spans)
        sources = [prompts[row] for row in rows if two_stacks]
        final: list[Tensor] = []
        with editor.on():
            read_layers(model, [texts[row] for row in rows], len, sources, final.append)
        with torch.inference_mode():
            states = torch.cat([h[s.start : s.stop] for h, s in zip(final[0], spans, strict=True)])
            losses = token_losses(model, states, [token for row in rows for token in answers[row]])
        parts = losses.split(list(map(len, spans)))
        for row, own, removed in zip(rows, parts, editor.edits.removed(), strict=True):
            found[row] = Reading(own.tolist(), *removed)
    return [found[row] for row in range(len(prompts))]
