"""The one model that a process keeps in memory."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import ModelError
from .batches import CPU_CACHE_TOKENS, GPU_CACHE_TOKENS, Result, Room, length_sorted_batches
from .devices import check_device, resolve_device
from .identity import ModelRef
from .sharing.rows import Row, shared_batches

if TYPE_CHECKING:
    from .stacks import LoadedModel
    from .tokens import Tokenizer

# Padded tokens per forward pass. A CPU gains nothing from more, and loses time to padding.
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 8192

Loaded = TypeVar("Loaded")


class ModelHost:
    """Loads a model when it is first needed, in place of the one before. For one thread's use."""

    def __init__(self, device: str = "auto") -> None:
        check_device(device)
        self.device = device
        self._model: LoadedModel | None = None
        self._companion: tuple[object, Any] | None = None
        self._tokenizers: dict[ModelRef, Tokenizer] = {}
        self._rooms: dict[tuple[ModelRef, str], Room] = defaultdict(Room)

    def holds(self, ref: ModelRef) -> bool:
        model = self._model
        return model is not None and model.ref == ref

    def precision(self, dtype: str) -> str:
        """A host that plans for other machines answers "auto" with their precision."""
        return dtype

    def batch_tokens(self) -> int:
        return _CPU_BATCH_TOKENS if resolve_device(self.device) == "cpu" else _GPU_BATCH_TOKENS

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """A batch ends when its padding costs as much as another pass would."""
        budget = self.batch_tokens()
        return length_sorted_batches(lengths, budget, padding=budget / 32)

    def room(self, ref: ModelRef, work: str) -> Room:
        return self._rooms[ref, work]

    def generation_tokens(self) -> int:
        """How many tokens a batch's key-value cache may grow to."""
        return CPU_CACHE_TOKENS if resolve_device(self.device) == "cpu" else GPU_CACHE_TOKENS

    def sweep_batches(self, ref: ModelRef, rows: Sequence[Row], blocks: int) -> list[list[int]]:
        """Indices into `rows`. They share work, unless the model is known not to be able to."""
        budget = self.generation_tokens()
        if self._model is not None and self.holds(ref) and not self._model.shares():
            return list(length_sorted_batches([row.width for row in rows], budget))
        return shared_batches(rows, blocks, budget)

    def in_sweep_parts(
        self,
        ref: ModelRef,
        work: str,
        rows: int,
        width: int,
        run: Callable[[Sequence[int], int], list[Result]],
    ) -> list[Result]:
        """`run` some row numbers and a budget. If memory runs out, both are halved in turn."""

        def part(own: Sequence[int]) -> list[Result]:
            return run(own, max(1, self.generation_tokens() * len(own) // rows))

        return [
            one for own in self.room(ref, work).in_parts(range(rows), width, part) for one in own
        ]

    def companion(self, name: object, load: Callable[[], Loaded]) -> Loaded:
        """One more thing that is slow to load, such as a scorer, kept beside the model."""
        if self._companion is None or self._companion[0] != name:
            self._companion = None
            self._companion = (name, load())
        return self._companion[1]

    def tokenizer(self, ref: ModelRef) -> "Tokenizer":
        from .loading import load_tokenizer

        _refuse_earlier_methods(ref)
        if ref not in self._tokenizers:
            self._tokenizers = {ref: load_tokenizer(ref)}
        return self._tokenizers[ref]

    def model(self, ref: ModelRef) -> "LoadedModel":
        import torch

        from .loading import load_model

        _refuse_earlier_methods(ref)
        if self._model is not None and not self.holds(ref):
            self._model = None
            gc.collect()
            torch.cuda.empty_cache()
        if self._model is None:
            self._model = load_model(ref, resolve_device(self.device))
        return self._model


def _refuse_earlier_methods(ref: ModelRef) -> None:
    """Today's results would be stored under the keys of the earlier ones."""
    if ref.is_outdated:
        raise ModelError(
            f"These results of {ref.label} were made with earlier methods, and cannot be added to.",
            command="Compute them again with `glottoscope recompute`.",
            page="Press Compute again, or Change settings.",
        )
