"""Grouping sentences into forward passes."""

from collections.abc import Iterator, Sequence


def length_sorted_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices into `lengths`, in batches of at most `budget` tokens with their padding.

    The longest come first, so a lack of memory shows at once. One over the budget runs alone.
    """
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // lengths[order[start]])
        yield order[start : start + size]
        start += size
