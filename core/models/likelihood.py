"""How well a decoder predicts a sentence, without ever holding a batch's logits."""

from collections.abc import Sequence
from weakref import WeakSet

import torch
from torch import Tensor, nn

from ..errors import ModelError
from .loading import LoadedModel, refuse_missing

LOGITS_AT_ONCE = 2**25  # 128 positions of a 262,000-word vocabulary
_checked: WeakSet[nn.Module] = WeakSet()


def sentence_losses(
    model: LoadedModel, states: Tensor, sentences: Sequence[Sequence[int]]
) -> list[float | None]:
    """Each sentence's mean cross-entropy over its tokens after the first; None if it has none.

    states: (batch, tokens, hidden), after the final norm and padded on the right.
    """
    refuse_missing(model.ref, model.missing)
    counts = [len(ids) - 1 for ids in sentences]
    if not any(counts):
        return [None] * len(counts)
    inputs = torch.cat([row[:count] for row, count in zip(states, counts, strict=True)])
    targets = torch.tensor([token for ids in sentences for token in ids[1:]])
    step = max(1, LOGITS_AT_ONCE // model.network.config.get_text_config().vocab_size)
    parts = []
    for part, wanted in zip(inputs.split(step), targets.split(step), strict=True):
        logits = _logits(model, part).float()
        parts.append(
            nn.functional.cross_entropy(logits, wanted.to(logits.device), reduction="none")
        )
    losses = torch.cat(parts).cpu().double()
    if not losses.isfinite().all():
        ref = model.ref
        raise ModelError(f"{ref.label} has non-finite states (NaN or infinity) in {ref.dtype}.")
    _check_head(model, max(sentences, key=len)[:4])
    return [float(own.mean()) if len(own) else None for own in losses.split(counts)]


def _logits(model: LoadedModel, states: Tensor) -> Tensor:
    """The output head, and what some families do after it."""
    config = model.network.config.get_text_config()
    logits = model.network.get_output_embeddings()(states)
    if scale := getattr(config, "logit_scale", None):  # Cohere
        logits = logits * scale
    if divisor := getattr(config, "logits_scaling", None):  # Granite
        logits = logits / divisor
    if cap := getattr(config, "final_logit_softcapping", None):  # Gemma 2
        logits = torch.tanh(logits / cap) * cap
    return logits


def _check_head(model: LoadedModel, ids: Sequence[int]) -> None:
    """Once for each model, make sure that it does nothing else to its logits."""
    if model.network not in _checked:
        inputs = {"input_ids": torch.tensor([ids], device=model.device), "use_cache": False}
        own = model.network(**inputs).logits.float().cpu()
        ours = _logits(model, model.reader.module(**inputs)[0]).float().cpu()
        if own.shape != ours.shape or (own - ours).norm() > 0.01 * own.norm():
            raise ModelError(
                f"{model.ref.label} makes its logits in a way that Glottoscope does not know, so "
                f"its perplexity would be wrong. Leave that metric out."
            )
        _checked.add(model.network)
