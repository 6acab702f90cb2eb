"""Editing the residual stream, with an axis and a dose for each row of a batch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ..geometry.edits import Edit
from .residual import hooked

_ROUNDING_CORRECTIONS = 3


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
        # For each row, where its edit starts and where its answer does.
        self._starts: Tensor | None = torch.tensor([starts, list(answers)])
        self._has_controls = any(edit and edit.is_control for edit in edits)
        self._detour = torch.zeros(())
        self._rows = torch.arange(len(edits))
        self._tensors: dict[int, tuple[Tensor, ...]] = {}
        self._measured: dict[int, list[tuple[Tensor, Tensor]]] = {k: [] for k in self._layers}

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

    def removed(self) -> list[tuple[float, float, list[float]]]:
        """For each row, the mean norm of its edits, their mean share of the state's norm, and
        their mean norm at each layer from 0 to the last that it edits.
        """
        depth = max(self._layers, default=0) + 1
        sums = torch.zeros(len(self._edits), depth, 3, dtype=torch.float64)
        for layer, measured in self._measured.items():
            if measured:
                rows, values = (torch.cat(part).cpu() for part in zip(*measured, strict=True))
                sums[:, layer].index_add_(0, rows, values.double())
        overall, by_layer = (
            (own[..., :2] / own[..., 2:].clamp(min=1)) for own in (sums.sum(dim=1), sums)
        )
        ends = (max(edit.axes, default=0) + 1 if edit else 1 for edit in self._edits)
        found = zip(overall.tolist(), by_layer[..., 0].tolist(), ends, strict=True)
        return [(norm, share, norms[:end]) for (norm, share), norms, end in found]

    def _edit(self, layer: int, states: Tensor) -> Tensor:
        axis, direction, alpha, norm = (t.to(states.device) for t in self._tensors[layer])
        doses, norms = alpha[:, None], norm[:, None]
        if self._starts is not None:
            positions = torch.arange(states.shape[1], device=states.device)
            started, answering = positions >= self._starts.to(states.device)[..., None]
            doses, norms = doses * started, norms.where(answering, torch.nan)
        wide, direction = states.float(), direction[:, None]
        if self._has_controls:
            # Ablating one layer leaves less to remove at the next, and a control does not. So it
            # looks at the states as the ablation would have left them, had no block responded.
            earlier = self._detour.to(wide.device) if layer > self._layers[0] else 0
            ablated = (doses * component(wide + earlier, axis))[..., None]
            norms = norms[..., None]
            step = torch.where(norms.isnan(), ablated, norms.copysign(ablated))
            self._detour = earlier + (step * direction - ablated * axis[:, None])
            if states.dtype != torch.float32:
                step = _allowing_for_rounding(step, states, direction, norms)
        else:
            step = (doses * component(wide, axis))[..., None]
        edited = (wide - step * direction).to(states.dtype)
        # Measured after the cast, since half precision rounds a small edit.
        moved = (edited[:, -1].float() - wide[:, -1]).norm(dim=-1)
        share = moved / wide[:, -1].norm(dim=-1).clamp(min=1e-30)
        measured = torch.stack([moved, share, alpha != 0], dim=1)
        self._measured[layer].append((self._rows, measured.to(self._rows.device)))
        return edited

    def _stacked(self, layer: int, device: torch.device) -> tuple[Tensor, ...]:
        """Each row's axis, direction, dose and norm. The norm is NaN where none is given."""
        hidden = next(len(edit.axes[layer]) for edit in self._edits if edit and layer in edit.axes)
        axes, directions = np.zeros((2, len(self._edits), hidden), np.float32)
        alphas = np.zeros(len(self._edits), np.float32)
        norms = np.full(len(self._edits), np.nan, np.float32)
        for row, edit in enumerate(self._edits):
            if edit and layer in edit.axes:
                axes[row], directions[row] = edit.axes[layer], edit.direction(layer)
                alphas[row] = edit.alpha
                if edit.norms is not None:
                    norms[row] = edit.norms[layer]
        return tuple(torch.from_numpy(a).to(device) for a in (axes, directions, alphas, norms))


def _allowing_for_rounding(
    step: Tensor, states: Tensor, direction: Tensor, norms: Tensor
) -> Tensor:
    """`step`, rescaled so that the states have moved by `norms` once they are rounded.

    step, norms: (batch, tokens, 1); direction: (batch, 1, hidden). A NaN norm keeps its step.
    """
    wide = states.float()
    for _ in range(_ROUNDING_CORRECTIONS):
        moved = ((wide - step * direction).to(states.dtype) - wide).norm(dim=-1, keepdim=True)
        step = step * (norms / moved).clamp(0.5, 2).nan_to_num(1)
    return step
