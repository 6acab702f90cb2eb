"""Grouping sentences into forward passes, and splitting those that do not fit."""

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import TypeVar

from ..errors import ModelError

Item = TypeVar("Item")
Result = TypeVar("Result")
# Only CUDA has an exception of its own for it.
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
# How many tokens' keys and values a batch may hold.
CPU_CACHE_TOKENS, GPU_CACHE_TOKENS = 16_384, 65_536
_REMEMBERED_SECONDS = 300  # what took the memory may have been another program


def length_sorted_batches(
    lengths: Sequence[int], budget: int, padding: float = math.inf
) -> Iterator[list[int]]:
    """Indices into `lengths`, in batches of at most `budget` tokens, `padding` of them padding.

    The longest come first, so a lack of memory shows at once. One over the budget runs alone.
    """
    batch: list[int] = []
    longest = padded = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        padded += longest - lengths[index]
        if not batch or padded > padding or (len(batch) + 1) * longest > budget:
            if batch:
                yield batch
            batch, longest, padded = [], lengths[index], 0
        batch.append(index)
    if batch:
        yield batch


def is_out_of_memory(error: RuntimeError) -> bool:
    return any(words in str(error) for words in _NO_MEMORY)


class Room:
    """What one model's passes of one kind have room for, as learnt from running out of memory."""

    def __init__(self) -> None:
        self._tokens = math.inf
        self._learnt = -math.inf

    def in_parts(
        self, batch: Sequence[Item], width: int, run: Callable[[Sequence[Item]], Result]
    ) -> list[Result]:
        """`run` a batch of items of up to `width` tokens: whole if it fits, else halved in turn."""
        import torch

        if monotonic() - self._learnt > _REMEMBERED_SECONDS:
            self._tokens = math.inf
        results = []
        while batch:
            size = int(max(1, min(len(batch), self._tokens / width)))
            try:
                results.append(run(batch[:size]))
                batch = batch[size:]
                continue
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Only here has the traceback let go of the pass's tensors.
            gc.collect()
            torch.cuda.empty_cache()
            if size == 1:
                self._tokens = math.inf  # what took the memory may be gone by the next run
                raise ModelError(
                    f"Out of memory, even for one sentence of {width:,} tokens. Free some memory, "
                    f"or choose a smaller model or a half precision. What is done is stored."
                )
            self._tokens, self._learnt = math.ceil(size / 2) * width, monotonic()
        return results
