"""A batch of rows, taken through their prompts and then their answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from torch import Tensor

from ..likelihood import logits_in_parts
from ..stacks import LoadedModel
from .passes import Decoder, Pass
from .rows import LONGEST, Ids, Row, common_starts, numbered
from .spans import Index, Span


_FIRST_ROOM, _GROWTH = 16, 1.5  # for generated tokens
PASSES = 16  # a pass takes this share of the budget, as its activations need memory too


def can_share(model: LoadedModel, rows: Sequence[Row]) -> bool:
    return max(len(row.before) + row.length for row in rows) <= LONGEST and model.shares()


class SharedBatch:
    """Reads the prompts of `rows`, but for their last tokens, from which answers are predicted.

    `budget` is the most tokens whose keys and values to hold. Use it in inference mode.
    """

    def __init__(self, model: LoadedModel, rows: Sequence[Row], budget: int) -> None:
        self.rows, self._budget = rows, budget
        longest = max(len(row.before) + row.length for row in rows)
        self._decoder = Decoder(model, rows, longest)
        self.edits = self._decoder.edits
        self._spans: list[Span] = []
        on_prompt = np.array(numbered([None, *(r.edit and r.edit.on_prompt for r in rows)])[1:])
        cuts = [[0] * len(rows), common_starts(rows), [len(row.before) - 1 for row in rows]]
        for starts, stops in pairwise(cuts):
            texts = [row.before[:stop] for row, stop in zip(rows, stops, strict=True)]
            if starts != stops:
                for each, _, _ in self._passes(texts, np.array(starts), on_prompt):
                    each.store()
        self._answers = np.array(cuts[2])  # where each row's begins
        self._own = np.arange(1, len(rows) + 1)  # each edit is measured, so none is shared

    def read(
        self, see: Callable[[Tensor], None] | None = None
    ) -> Iterator[tuple[Index, Index, Tensor]]:
        """Read the given answers. Yields rows, offsets in their answers, and the final states
        that predict those tokens. `see` gets the same tokens' states at each layer before that.
        """
        texts = [row.before + row.answer[:-1] for row in self.rows]
        for each, rows, offsets in self._passes(texts, self._answers, self._own, every_row=True):
            states, places = each.predict(see)
            yield rows, offsets, states[places]

    def _passes(
        self, texts: Sequence[Ids], starts: Index, edits: Index, *, every_row: bool = False
    ) -> Iterator[tuple[Pass, Index, Index]]:
        """Add a span for `texts` from `starts` on, and plan the passes that fill it."""
        lengths = np.array(list(map(len, texts))) - starts
        span = Span(starts, lengths, self._keys(self._numbered(texts), edits))
        self._spans.append(span)
        distinct = np.arange(len(texts)) if every_row else span.groups[-1].rows
        ids = np.zeros((len(distinct), span.width), np.int64)
        for place, row in enumerate(distinct):
            ids[place, : lengths[row]] = texts[row][starts[row] :]
        # Position by position, so that a pass finds all earlier keys and values.
        offsets, places = np.nonzero(np.arange(span.width)[:, None] < lengths[distinct])
        count = -(-len(offsets) * PASSES // self._budget)
        ends = np.searchsorted(offsets, offsets[np.arange(1, count) * len(offsets) // count])
        for part in filter(len, np.split(np.arange(len(offsets)), ends)):
            rows, at = distinct[places[part]], offsets[part]
            keys = [groups.of_row[rows] * span.width + at for groups in span.groups]
            yield Pass(self._decoder, self._spans, rows, at, ids[places[part], at], keys), rows, at

    def _numbered(self, texts: Sequence[Ids]) -> Index:
        return np.array(numbered(zip((row.source for row in self.rows), texts, strict=True)))

    def _keys(self, texts: Index, edits: Index) -> list[Index]:
        """For each level, equal for rows of one text whose edits are equal or have not begun."""
        return [texts * (len(edits) + 1) + edits * begun for begun in self._decoder.edited]


class SharedDecoding(SharedBatch):
    """Decodes token by token. `running` has the rows that go on."""

    def __init__(self, model: LoadedModel, rows: Sequence[Row], budget: int) -> None:
        super().__init__(model, rows, budget)
        self.running = np.arange(len(rows))
        self._written, self._most = 0, max(row.length for row in rows)
        self._texts = self._numbered([row.before for row in rows])
        self._ids = np.array([row.before[-1] for row in rows])
        lengths = np.full(len(rows), self._most)
        self._spans.append(Span(self._answers, lengths, [self.running], _FIRST_ROOM))

    def logits(self) -> tuple[Iterable[Tensor], Index]:
        """Those of the distinct next tokens, in parts, and each running row's place among them."""
        rows = self.running
        keys = [own[rows] for own in self._keys(self._texts, self._own)]
        offsets = np.full(len(rows), self._written)
        states, places = Pass(
            self._decoder, self._spans, rows, offsets, self._ids[rows], keys
        ).predict()
        return logits_in_parts(self._decoder.model, states), places

    def append(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Go on with `rows`, or with as many of the first as the budget has room for."""
        self._ids[rows] = tokens
        self._texts[rows] = numbered(zip(self._texts[rows].tolist(), tokens, strict=True))
        self.running, self._written = np.array(rows), self._written + 1
        *prompts, answers = self._spans
        prompts += filter(None, [self._decoder.sources])
        for span in prompts:
            span.keep(self.running)
        width = answers.width
        if self._written == width:
            width = min(int(width * _GROWTH), self._most)
            held = sum(span.tokens() for span in prompts) // len(answers.blocks)
            self.running = self.running[: max(1, (self._budget - held) // width)]
        answers.keep(self.running, width)
