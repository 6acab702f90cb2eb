"""Reading sentences within their prompts."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..geometry.edits import Edit
from .editing import Editor
from .residual import Summary, fetched, read_layers
from .stacks import LoadedModel
from .tokens import Passage


def read_passages(
    model: LoadedModel,
    passages: Sequence[Passage],
    summarise: Callable[[Tensor], Summary],
    edits: Sequence[Edit | None] | None = None,
    finish: Callable[[Tensor], None] | None = None,
) -> list[Summary]:
    """`read_layers`, optionally with each sentence edited as if it were being generated."""
    answers = [range(p.own[0] - 1, len(p.tokens.ids)) for p in passages]
    editor = Editor(model.writer.blocks, edits or [None] * len(passages), answers)
    sources = [passage.source for passage in passages if passage.source]
    with editor.on():
        return read_layers(model, [p.tokens.ids for p in passages], summarise, sources, finish)


def pooled_states(
    model: LoadedModel, passages: Sequence[Passage], positions: Sequence[Sequence[int]]
) -> NDArray[np.float32]:
    """Each passage's mean state over its `positions`: (passages, layers, hidden)."""
    chosen = torch.zeros(
        len(passages), max(len(p.tokens.ids) for p in passages), 1, dtype=torch.bool
    )
    for row, pooled in enumerate(positions):
        chosen[row, list(pooled)] = True

    def pool(states: Tensor) -> Tensor:
        nonlocal chosen
        chosen = chosen.to(states.device)
        return states.float().where(chosen, 0).sum(dim=1) / chosen.sum(dim=1)

    return fetched(read_passages(model, passages, pool)).swapaxes(0, 1)
