"""LoRA adapters, applied by peft."""

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from ..errors import ModelError
from .identifying import Source

_COPIES = re.compile(r"\.(modules_to_save|original_module)\.")
_WRAPPED = "base_model.model."  # starts the name of each weight that peft saves


def adapter_config(adapter: Source) -> Any:
    """Refuses an adapter that does more than change what the base's own layers compute."""
    import peft

    config: Any = peft.PeftConfig.from_pretrained(adapter.name, revision=adapter.commit)
    special = [n for n in ("alora_invocation_tokens", "layer_replication") if getattr(config, n, 0)]
    if config.peft_type != peft.PeftType.LORA or special:
        raise ModelError(
            f"Glottoscope applies only plain LoRA adapters, and this one uses "
            f"{special[0] if special else config.peft_type.value}. If peft can merge it into its "
            f"base, save the merged model and give that folder."
        )
    config.inference_mode, config.task_type = True, None  # we call the base, not a task's wrapper
    return config


def apply_adapter(network: PreTrainedModel, adapter: Source) -> None:
    """In place, and unmerged: merging in half precision would round much of it away."""
    import peft

    config = adapter_config(adapter)
    weights = peft.load_peft_weights(adapter.name, device="cpu", revision=adapter.commit)
    # An encoder is loaded without the head that it was trained under.
    prefix = f"{network.base_model_prefix}."
    inner = {name: w for name, w in weights.items() if name.startswith(_WRAPPED + prefix)}
    if inner and network.base_model is network:
        weights = {name.replace(_WRAPPED + prefix, _WRAPPED): w for name, w in inner.items()}
        if not isinstance(config.target_modules, str):
            config.target_modules = {name.removeprefix(prefix) for name in config.target_modules}
    _fit_vocabulary(network, weights)
    report: Any = peft.set_peft_model_state_dict(peft.PeftModel(network, config), weights)
    missing = [key for key in report.missing_keys if "lora_" in key]
    # peft saves whole embeddings under several names, and reads one of them.
    unused = [key for key in report.unexpected_keys if not _COPIES.search(key)]
    if unfit := missing + unused:
        raise ModelError(
            f"The adapter does not fit its base model: {len(unfit)} weights are missing or have "
            f"no place, such as {unfit[0]}."
        )


def _fit_vocabulary(network: PreTrainedModel, weights: Mapping[str, Tensor]) -> None:
    """An adapter that was trained with new tokens brings all the embeddings."""
    embeddings = network.get_input_embeddings()
    path = next(name for name, module in network.named_modules() if module is embeddings)
    for name in (f"{_WRAPPED}{path}.weight", f"{_WRAPPED}{path}.base_layer.weight"):
        if name in weights:
            network.resize_token_embeddings(len(weights[name]), mean_resizing=False)
