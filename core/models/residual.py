"""Reading the residual stream.

Layer 0 is the input of the first block, and layer k the raw output of block k. We hook the blocks
ourselves: `output_hidden_states` keeps every layer in memory, and has normalised its last.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from ..errors import ModelError
from .loading import LoadedModel

Summary = TypeVar("Summary")


def read_layers(
    model: LoadedModel, sentences: Sequence[Sequence[int]], summarise: Callable[[Tensor], Summary]
) -> list[Summary]:
    """Run one batch of token ids, and return what `summarise` makes of each layer.

    It gets states (batch, tokens, hidden), padded on the right, on their block's device. No
    layer's states outlive the next block, and the output head does not run.
    """
    width = max(map(len, sentences))
    # Padding is masked, so any id serves.
    ids = torch.tensor([[*sentence, *[0] * (width - len(sentence))] for sentence in sentences])
    mask = torch.arange(width) < torch.tensor([len(sentence) for sentence in sentences])[:, None]
    device = next(model.network.get_input_embeddings().parameters()).device
    if device.type == "meta":  # offloaded: accelerate moves the inputs itself
        device = ids.device

    summaries: list[Summary] = []
    with torch.inference_mode(), watching(model.blocks, lambda s: summaries.append(summarise(s))):
        model.trunk(
            input_ids=ids.to(device), attention_mask=mask.long().to(device), use_cache=False
        )
    if len(summaries) != len(model.blocks) + 1:
        raise ModelError(f"{model.ref.label} does not run each block once, so it cannot be read.")
    return summaries


@contextmanager
def watching(blocks: nn.ModuleList, see: Callable[[Tensor], None]) -> Iterator[None]:
    """Call `see` with the states of each layer in turn, in this thread's forward passes only."""
    owner = threading.get_ident()

    def before(_block: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if threading.get_ident() == owner:
            see(args[0] if args else kwargs["hidden_states"])

    def after(_block: nn.Module, _args: tuple[Any, ...], output: Any) -> None:
        if threading.get_ident() == owner:
            see(output[0] if isinstance(output, tuple | list) else output)

    with ExitStack() as hooks:
        hooks.enter_context(blocks[0].register_forward_pre_hook(before, with_kwargs=True))
        for block in blocks:
            hooks.enter_context(block.register_forward_hook(after))
        yield
