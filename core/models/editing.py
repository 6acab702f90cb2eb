"""Editing the residual stream, with an axis and a dose for each row of a batch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ..geometry.edits import Edit
from .residual import hooked


def component(states: Tensor, axis: Tensor) -> Tensor:
    """h . v: (batch, tokens), from states (batch, tokens, hidden) and an axis (batch, hidden)."""
    return (states * axis[:, None]).sum(dim=-1)


class Editor:
    """Applies `edits` to one batch, and measures them at each forward pass's last position.

    `answers` has, for each row, the position from which the next pass predicts the answer.
    """

    def __init__(self, edits: Sequence[Edit | None], answers: Sequence[int]) -> None:
        self._edits = edits
        self._layers = sorted({layer for edit in edits if edit for layer in edit.axes})
        starts = [a if e and e.generated_only else 0 for e, a in zip(edits, answers, strict=True)]
        self._starts: Tensor | None = torch.tensor(starts)
        self._random = any(edit and edit.random_seed is not None for edit in edits)
        self._detour = torch.zeros(())
        self._rows = torch.arange(len(edits))
        self._tensors: dict[int, tuple[Tensor, ...]] = {}
        self._measured: list[tuple[Tensor, Tensor]] = []

    def on(self, blocks: nn.ModuleList) -> AbstractContextManager[None]:
        """Everything goes to the device now, as a copy in mid-pass would make it wait."""
        if self._layers:
            device = next(blocks.parameters()).device
            device = torch.device("cpu") if device.type == "meta" else device  # offloaded
            self._tensors = {layer: self._stacked(layer, device) for layer in self._layers}
            self._rows = self._rows.to(device)
            self._starts = None if self._starts is None else self._starts.to(device)
        return hooked(blocks, {layer: partial(self._edit, layer) for layer in self._layers})

    def advance(self, kept: Tensor | None) -> None:
        """From now on passes hold only generated positions, of the rows at the indices `kept`."""
        self._starts = None
        if kept is not None:
            kept = kept.to(self._rows.device)
            self._rows = self._rows[kept]
            self._tensors = {k: tuple(t[kept] for t in ts) for k, ts in self._tensors.items()}

    def removed(self) -> list[tuple[float, float]]:
        """For each row, the mean norm of its edits, and their mean share of the state's norm."""
        sums = torch.zeros(len(self._edits), 3, dtype=torch.float64)
        if self._measured:
            rows, values = (torch.cat(part).cpu() for part in zip(*self._measured, strict=True))
            sums.index_add_(0, rows, values.double())
        return [tuple(row) for row in (sums[:, :2] / sums[:, 2:].clamp(min=1)).tolist()]

    def _edit(self, layer: int, states: Tensor) -> Tensor:
        axis, direction, alpha = (tensor.to(states.device) for tensor in self._tensors[layer])
        doses = alpha[:, None]
        if self._starts is not None:
            positions = torch.arange(states.shape[1], device=states.device)
            doses = doses * (positions >= self._starts.to(states.device)[:, None])
        wide = states.float()
        # Ablating one layer leaves less to remove at the next, and a random edit does not. For
        # edits of the same norm, it is sized on the states as the ablation would have left them.
        earlier = self._detour.to(wide.device) if self._random and layer > self._layers[0] else 0
        step = (doses * component(wide + earlier, axis))[..., None]
        if self._random:
            self._detour = earlier + step * (direction - axis)[:, None]
        edited = (wide - step * direction[:, None]).to(states.dtype)
        # Measured after the cast, since half precision rounds a small edit.
        moved = (edited[:, -1].float() - wide[:, -1]).norm(dim=-1)
        share = moved / wide[:, -1].norm(dim=-1).clamp(min=1e-30)
        measured = torch.stack([moved, share, alpha != 0], dim=1)
        self._measured.append((self._rows, measured.to(self._rows.device)))
        return edited

    def _stacked(self, layer: int, device: torch.device) -> tuple[Tensor, ...]:
        hidden = next(len(edit.axes[layer]) for edit in self._edits if edit and layer in edit.axes)
        axes, directions = np.zeros((2, len(self._edits), hidden), np.float32)
        alphas = np.zeros(len(self._edits), np.float32)
        for row, edit in enumerate(self._edits):
            if edit and layer in edit.axes:
                axes[row], directions[row] = edit.axes[layer], edit.direction(layer)
                alphas[row] = edit.alpha
        return tuple(torch.from_numpy(a).to(device) for a in (axes, directions, alphas))
