"""A caller's model in memory. We run a twin that shares its weights, and never touch its own."""

import copy
import hashlib
import json
import logging
from collections import OrderedDict
from contextlib import suppress
from itertools import chain
from types import MethodType
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel

from ..errors import ModelError
from ..keys import content_key
from .devices import DTYPES

_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
# Training, saving and generating change these, and none of them changes what we compute.
_PASSING = {
    "training",
    "gradient_checkpointing",
    "name_or_path",
    "use_cache",
    "architectures",
    "dtype",
    "_name_or_path",
    "_is_hf_initialized",
}


def unwrapped(network: Any) -> PreTrainedModel:
    """The model inside those of peft, torch.compile and distributed training."""
    while not isinstance(network, PreTrainedModel):
        if getattr(getattr(network, "active_peft_config", None), "is_prompt_learning", False):
            raise ModelError("Glottoscope cannot read a model whose adapter learns a prompt.")
        inner = [*network.children()]
        if len(inner) != 1:
            raise ModelError(f"A {type(network).__name__} is not a model of transformers.")
        [network] = inner
    return network


def precision(network: PreTrainedModel, asked: str) -> str:
    own = str(network.dtype).removeprefix("torch.")
    if own not in DTYPES:
        raise ModelError(f"The model in memory is in {own}. Convert it to {' or '.join(DTYPES)}.")
    if asked not in ("auto", own):
        raise ModelError(
            f"The model in memory is in {own}, not {asked}. Leave dtype out, or convert the model."
        )
    return own


def fingerprint(network: PreTrainedModel, tokenizer: Any) -> str:
    """A hash of its weights, its tokenizer, and its modules' settings, as a LoRA's scale."""
    digest = hashlib.sha256()
    for name, tensor in chain(network.named_parameters(), network.named_buffers()):
        if tensor.is_meta:
            raise ModelError(f"The weight {name} is not in memory. Give the model's folder.")
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    modules = [(type(own).__name__, _plain(vars(own))) for own in network.modules()]
    configs = network.config, getattr(network, "generation_config", None)
    settings = [_plain(config.to_dict()) for config in configs if config]
    return content_key(digest.hexdigest(), modules, settings, _tokenizer_content(tokenizer))


def twin(network: PreTrainedModel) -> PreTrainedModel:
    """Its own modules around the same tensors, in evaluation mode and without a caller's code.

    What a hook or a replaced `forward` does is not in the fingerprint, so its results would be
    stored as the model's own.
    """
    # Whatever is in here is not copied, and the twin gets the value in its place.
    shared: dict[int, Any] = {id(own): own for own in (*network.parameters(), *network.buffers())}
    hooked = False
    for module in network.modules():
        for name, own in vars(module).items():
            if torch.is_tensor(own):
                shared[id(own)] = own
            elif name.endswith("_hooks") and isinstance(own, OrderedDict):
                # torch prunes and normalises with hooks, whose tensors are in the fingerprint.
                kept = {key: hook for key, hook in own.items() if _is_of(hook, "torch.nn.utils.")}
                shared[id(own)] = OrderedDict(kept)
        hooks = (hook for name in _HOOKS for hook in getattr(module, name).values())
        hooked |= any(not _is_of(hook, "torch.nn.utils.", "transformers.") for hook in hooks)
        if replaced := _replaced_forward(module):
            shared[id(replaced)], hooked = None, True
    if hooked:
        logging.getLogger("glottoscope").warning(
            "The model in memory has forward hooks or a replaced forward method. It is measured "
            "without them."
        )
    made = copy.deepcopy(network, shared)
    for module in made.modules():
        _as_loaded(module)
    return made.eval()


def _replaced_forward(module: nn.Module) -> Any:
    """One that is neither a method of its class nor accelerate's, which moves inputs."""
    names = ("_old_forward", "_original_forward", "forward")
    forward = next((vars(module)[name] for name in names if name in vars(module)), None)
    method = getattr(type(module), getattr(forward, "__name__", ""), False)
    return None if getattr(forward, "__func__", None) is method else forward


def _as_loaded(module: nn.Module) -> None:
    own = vars(module)
    own.pop("_output_capturing_hooks_installed", None)
    if "_original_forward" in own:  # from before mixed precision
        own["forward"] = own.pop("_original_forward")
    for name in ("_old_forward", "forward"):
        if name in own and own[name] is None:
            own[name] = MethodType(type(module).forward, module)


def _is_of(hook: Any, *packages: str) -> bool:
    return str(getattr(hook, "__module__", "")).startswith(packages)


def _plain(values: dict[str, Any]) -> dict[str, str]:
    """Those that are numbers, text, or containers of such."""
    plain = {}
    for name in (name for name in values if name not in _PASSING and "hook" not in name):
        with suppress(TypeError, ValueError):
            plain[name] = json.dumps(values[name], sort_keys=True)
    return plain


def _tokenizer_content(tokenizer: Any) -> list[Any]:
    if tokenizer.is_fast:  # any call can set its truncation and padding
        pieces = json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": 0, "padding": 0}
    else:
        pieces = tokenizer.get_vocab()
    special = sorted(map(str, tokenizer.special_tokens_map.items()))
    return [type(tokenizer).__name__, pieces, special, tokenizer.chat_template]
