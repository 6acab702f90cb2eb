"""A batch of rows, taken through their prompts and then their answers."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from torch import Tensor

from ..likelihood import logits_in_parts
from ..stacks import LoadedModel
from .passes import Decoder, Pass
from .rows import LONGEST, Ids, Row, common_starts, numbered
from .spans import Index, Span

_FIRST_ROOM, _GROWTH = 16, 1.5  # for generated tokens
_KEPT = 8  # this share of the budget is for common starts that are kept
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
        self._own = np.arange(1, len(rows) + 1)  # each edit is measured, so no answer's is shared
        self._answers = np.array([len(row.before) - 1 for row in rows])  # where each begins
        on_prompt = np.array(numbered([None, *(r.edit and r.edit.on_prompt for r in rows)])[1:])
        common = np.array(common_starts(rows, model.starts.texts()))
        if common.any():
            texts = [row.before[:stop] for row, stop in zip(rows, common, strict=True)]
            span = self._add_span(texts, 0 * common, on_prompt)
            levels = [self._decoder.level(block) for block in range(len(model.writer.blocks))]
            lacking, distinct = model.starts.fill(span, rows, levels), span.groups[-1].rows
            for each, _, _ in self._passes(texts, distinct[lacking[distinct]]):
                each.store()
            model.starts.keep(span, rows, levels, budget // _KEPT)
        if (common < self._answers).any():
            texts = [row.before[:-1] for row in rows]
            span = self._add_span(texts, common, on_prompt)
            for each, _, _ in self._passes(texts, span.groups[-1].rows):
                each.store()

    def answers(self) -> Iterator[tuple[Pass, Index, Index]]:
        """The passes that read the given answers, with each token's row and offset.

        Its state at an offset predicts that token of the answer.
        """
        texts = [row.before + row.answer[:-1] for row in self.rows]
        self._add_span(texts, self._answers, self._own)
        return self._passes(texts, np.arange(len(texts)))

    def _add_span(self, texts: Sequence[Ids], starts: Index, edits: Index) -> Span:
        """For `texts` from `starts` on."""
        lengths = np.array(list(map(len, texts))) - starts
        self._spans.append(Span(starts, lengths, self._keys(self._numbered(texts), edits)))
        return self._spans[-1]

    def _passes(self, texts: Sequence[Ids], rows: Index) -> Iterator[tuple[Pass, Index, Index]]:
        """Those that fill the last span for `rows`."""
        span = self._spans[-1]
        ids = np.zeros((len(rows), span.width), np.int64)
        for place, row in enumerate(rows):
            ids[place, : span.lengths[row]] = texts[row][span.starts[row] :]
        # Position by position, so that a pass finds all earlier keys and values.
        offsets, places = np.nonzero(np.arange(span.width)[:, None] < span.lengths[rows])
        count = -(-len(offsets) * PASSES // self._budget)
        ends = np.searchsorted(
            offsets, offsets[np.arange(1, count) * len(offsets) // max(1, count)]
        )
        for part in filter(len, np.split(np.arange(len(offsets)), ends)):
            own, at = rows[places[part]], offsets[part]
            keys = [groups.of_row[own] * span.width + at for groups in span.groups]
            yield Pass(self._decoder, self._spans, own, at, ids[places[part], at], keys), own, at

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
