"""Attention of single tokens to keys and values that lie in several spans."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedConfig
from transformers.masking_utils import causal_mask_function

from ...errors import ModelError
from .spans import Index, Span, on

_NAME = "glottoscope"
_attend: ContextVar[Callable[..., Tensor]] = ContextVar("attend")


@dataclass(frozen=True, eq=False)
class Pattern:
    """The model's own rule for which positions a token may attend to, such as a sliding window."""

    allows: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]  # row, head, query and key


class Scoring(NamedTuple):
    """How a module scores a query against a key."""

    scale: float
    softcap: float | None
    pattern: Pattern | None = None
    bias: Tensor | None = None  # (heads, distances): by how far back the key is


@contextmanager
def attending(configs: Sequence[PreTrainedConfig], attend: Callable[..., Tensor]) -> Iterator[None]:
    """Within the `with`, modules that have one of `configs` call `attend`."""
    before, token = [config._attn_implementation for config in configs], _attend.set(attend)
    try:
        for config in configs:
            config._attn_implementation = {"": _NAME}
        yield
    finally:
        for config, name in zip(configs, before, strict=True):
            config._attn_implementation = {"": name}
        _attend.reset(token)


def _call(module: nn.Module, *args: Any, **kwargs: Any) -> tuple[Tensor, None]:
    if (attend := _attend.get(None)) is None:
        raise ModelError("Another thread is running a sweep on this model.")
    return attend(module, *args, **kwargs), None


AttentionInterface.register(_NAME, _call)
AttentionMaskInterface.register(_NAME, lambda mask_function, **_: Pattern(mask_function))


class _Run(NamedTuple):
    groups: slice
    open: bool  # whether all keys are real, and no later than those who ask
    tokens: Tensor  # (groups, queries): which token asks, repeating one as padding
    queries: Tensor  # (groups, queries, 1): their positions
    keys: Tensor  # (groups, 1, keys): positions
    filled: Tensor  # (groups, 1, keys): whether a key is not padding


class Reach:
    """The tokens of a pass, laid out by the group of a span that each attends to.

    All of a group's tokens then read its keys in one matrix product, so no key is copied.
    """

    def __init__(
        self, span: Span, level: int, rows: Index, positions: Index, device: torch.device
    ) -> None:
        self._span, self._runs, self._added = span, [], dict[Hashable, list[Tensor | None]]()
        groups = span.at(level)
        own = groups.of_row[rows]
        counts, order = np.bincount(own, minlength=len(groups)), own.argsort(kind="stable")
        firsts = counts.cumsum() - counts
        back, laid = np.empty(len(rows), np.int64), 0
        for start, stop in groups.runs:
            if not len(asked := np.flatnonzero(counts[start:stop])):
                continue
            run = slice(start + asked[0], start + asked[-1] + 1)
            ranks = np.arange(counts[run].max())
            tokens = order.take(firsts[run, None] + ranks, mode="clip")
            real = ranks < counts[run, None]
            back[tokens[real]] = laid + np.flatnonzero(real)
            laid += real.size
            starts, lengths = (a[groups.rows[run], None, None] for a in (span.starts, span.lengths))
            # In its own span a token needs no keys beyond the pass's last.
            reached = (positions[tokens] - starts[:, 0] + 1)[real].max()
            offsets = np.arange(max(1, min(lengths.max(), span.width, reached)))
            arrays = tokens, positions[tokens, None], starts + offsets, offsets < lengths
            whole = lengths.min() >= len(offsets)
            earlier = (starts[:, 0] + offsets[-1] <= positions[tokens])[real].all()
            self._runs.append(_Run(run, bool(whole and earlier), *(on(device, a) for a in arrays)))
        # Where each token was laid: among all runs or, if there is one, its group and rank there.
        self._back = on(device, np.stack([back, *np.divmod(back, len(ranks))]))

    def read(self, block: int, queries: Tensor, scoring: Scoring) -> tuple[Tensor, Tensor]:
        """Attention within the span, and the log of its softmax's sum (tokens, heads).

        `queries` and the attention are (tokens, heads, head size).
        """
        pattern, bias = scoring.pattern, scoring.bias
        _, keys, values = self._span.blocks[block]
        # Each head of keys serves several of queries, which count as so many more tokens.
        queries = queries.unflatten(1, (keys.shape[1], -1))
        if (key := (pattern, id(bias))) not in self._added:
            self._added[key] = [_added(run, pattern, bias, queries) for run in self._runs]
        found = []
        for run, added in zip(self._runs, self._added[key], strict=True):
            own = run.groups, slice(None), slice(run.keys.shape[2])
            asking = queries[run.tokens].transpose(1, 2)
            both = _attention(asking.flatten(2, 3), keys[own], values[own], added, scoring)
            found.append([t.unflatten(2, asking.shape[2:4]).transpose(1, 2) for t in both])
        read, totals = (
            torch.cat([t.flatten(0, 1) for t in own])[self._back[0]]
            if own[1:]
            else own[0][self._back[1], self._back[2]]
            for own in zip(*found, strict=True)
        )
        return read.flatten(1, 2), totals.flatten(1, 2)


def _attention(
    queries: Tensor, keys: Tensor, values: Tensor, added: Tensor | None, scoring: Scoring
) -> tuple[Tensor, Tensor]:
    """All are (groups, heads, tokens, head size). Also returns the log of the softmax's sum."""
    if queries.is_cpu and keys.shape == values.shape and not scoring.softcap:
        # The kernel of torch's own attention, which keeps that sum to itself.
        kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return kernel(queries, keys, values, attn_mask=added, scale=scoring.scale)
    # Scores can be in the hundreds, so half precision would round away their differences.
    if queries.is_cuda and queries.dtype != torch.float32:
        scores = torch.bmm(queries.flatten(0, 1), keys.flatten(0, 1).mT, out_dtype=torch.float32)
        scores = scores.unflatten(0, queries.shape[:2])
    else:
        scores = queries.float() @ keys.float().mT
    scores *= scoring.scale
    if scoring.softcap:
        scores = scores.div_(scoring.softcap).tanh_().mul_(scoring.softcap)
    if added is not None:
        scores += added
    weights = scores.softmax(dim=-1)
    return weights.to(values.dtype) @ values, scores.amax(-1) - weights.amax(-1).log()


def _added(
    run: _Run, pattern: Pattern | None, bias: Tensor | None, queries: Tensor
) -> Tensor | None:
    """What to add to the scores of `queries` (tokens, heads of keys, their heads, head size)."""
    if run.open and bias is None and (not pattern or pattern.allows is causal_mask_function):
        return None
    allowed = run.filled
    if pattern:
        zero = run.keys.new_zeros(1, 1, 1)
        allowed = allowed & pattern.allows(zero, zero, run.queries, run.keys)
    # Finite, as a span may lie wholly outside a token's window.
    added = torch.where(allowed, 0.0, -1e30)[:, None, :, None]
    if bias is not None:
        distances = (run.queries - run.keys).clamp(0, bias.shape[1] - 1)
        by_head = bias.to(added.device).unflatten(0, queries.shape[1:3])
        added = added + by_head[:, :, distances].permute(2, 0, 3, 1, 4)
    return added.expand(-1, -1, run.tokens.shape[1], queries.shape[2], -1).flatten(2, 3)


def merged(parts: Sequence[tuple[Tensor, Tensor]], sinks: Tensor | None) -> Tensor:
    """One softmax over all spans, from what `Reach.read` gives for each.

    `sinks` (heads,) are scores that take attention and give nothing.
    """
    if len(parts) == 1 and sinks is None:
        return parts[0][0]
    totals = [total for _, total in parts]
    totals += [] if sinks is None else [sinks.float().expand_as(totals[0])]
    weights = torch.stack(totals).softmax(dim=0)[..., None]
    found = parts[0][0] * weights[0]
    for (read, _), weight in zip(parts[1:], weights[1:], strict=False):
        found.addcmul_(read, weight)
    return found
