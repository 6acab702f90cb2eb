"""LoRA adapters, applied by peft."""

import re
import warnings
from typing import Any

from transformers import PreTrainedModel

from ..errors import ModelError
from .identity import Source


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

    # An encoder is loaded without the head that it was trained under.
    headless = network.base_model is network
    renamed = {rf"^{re.escape(network.base_model_prefix)}\.": ""} if headless else None
    with warnings.catch_warnings(action="ignore"):  # of missing weights, which we refuse below
        wrapped = peft.PeftModel(network, adapter_config(adapter))
        report = wrapped.load_adapter(
            adapter.name, "default", revision=adapter.commit, key_mapping=renamed
        )
    unused = [key for key in report.unexpected_keys if "lora_" in key or not headless]
    if unfit := [*report.missing_keys, *unused]:
        raise ModelError(
            f"The adapter does not fit its base model: {len(unfit)} weights are missing or have "
            f"no place, such as {unfit[0]}."
        )
