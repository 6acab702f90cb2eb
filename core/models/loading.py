"""Loading a model or its tokenizer through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

from ..errors import ModelError
from .identity import ModelRef, check_folder, explain_hub_error
from .tokens import Tokenizer

# These number their positions from the padding id on, which costs two of them.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet"}


@dataclass(frozen=True)
class LoadedModel:
    """A model, and the stack of blocks whose residual stream gives its trees."""

    ref: ModelRef
    network: PreTrainedModel
    trunk: nn.Module  # without any output head; of an encoder-decoder, the encoder
    blocks: nn.ModuleList


def load_tokenizer(ref: ModelRef) -> Tokenizer:
    with _loading(ref) as source:
        config = transformers.AutoConfig.from_pretrained(**source)
        backend = transformers.AutoTokenizer.from_pretrained(**source)
    # With its files missing, transformers builds a tokenizer that knows only special tokens.
    if len(backend) <= len(backend.all_special_ids) + 1:
        raise ModelError(f"{ref.label} has no tokenizer files. Save its tokenizer beside it.")
    return Tokenizer(backend, _context(config, backend.model_max_length))


def load_model(ref: ModelRef, device: str, **placement: Any) -> LoadedModel:
    """Load `ref` on a device that is present. On "cuda" it spreads over the cards, then the CPU.

    `placement` overrides that with accelerate's options, such as `device_map`.
    """
    with _loading(ref) as source:
        config = transformers.AutoConfig.from_pretrained(**source)
        network, report = _auto_class(config).from_pretrained(
            **source,
            dtype=getattr(torch, ref.dtype),
            output_loading_info=True,
            **({"device_map": "auto" if device == "cuda" else device} | placement),
        )
    trunk = network.get_encoder() if config.is_encoder_decoder else _text_trunk(network)
    _refuse_missing_weights(ref, network, trunk, set(report["missing_keys"]))
    return LoadedModel(ref, network.eval(), trunk, _find_blocks(ref, trunk))


@contextmanager
def _loading(ref: ModelRef) -> Iterator[dict[str, Any]]:
    """Give the arguments that pin `from_pretrained` to `ref`, and explain what goes wrong."""
    source = {"pretrained_model_name_or_path": ref.name, "trust_remote_code": False}
    if ref.is_local:
        check_folder(Path(ref.name))
    else:
        source["revision"] = ref.revision
    # Its report of unused and missing weights would alarm; we check those that matter.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield source
    except Exception as error:  # each file format and backend raises its own kind
        if isinstance(error.__cause__, HfHubHTTPError | LocalEntryNotFoundError):
            raise ModelError(explain_hub_error(ref.name, error)) from error
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load {ref.label}: {reason}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _auto_class(config: PreTrainedConfig) -> Any:
    kind = type(config)
    if config.is_encoder_decoder and kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForSeq2SeqLM
    # AutoModelForCausalLM would accept an encoder such as XLM-R too.
    is_encoder = kind in transformers.MODEL_FOR_MASKED_LM_MAPPING
    if kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not is_encoder:
        return transformers.AutoModelForCausalLM
    return transformers.AutoModel


def _text_trunk(network: PreTrainedModel) -> nn.Module:
    """The language model without its head, and without the vision tower of a multimodal one."""
    trunk = network.get_decoder()
    return network.base_model if trunk is network or isinstance(trunk, nn.Linear) else trunk


def _find_blocks(ref: ModelRef, trunk: nn.Module) -> nn.ModuleList:
    """The shallowest list of modules; the longest, should there be several."""
    lists = {n: m for n, m in trunk.named_modules() if isinstance(m, nn.ModuleList) and len(m)}
    if not lists:
        raise ModelError(f"{ref.label} has no stack of transformer blocks to read.")
    return lists[min(lists, key=lambda name: (name.count("."), -len(lists[name])))]


def _refuse_missing_weights(
    ref: ModelRef, network: PreTrainedModel, trunk: nn.Module, missing: set[str]
) -> None:
    """transformers fills them in at random. A head or pooler may be absent: no tree uses one."""
    prefix = next(name for name, module in network.named_modules() if module is trunk)
    needed = sorted(key for key in missing if key.startswith(prefix) and "pooler." not in key)
    if needed:
        raise ModelError(
            f"The checkpoint of {ref.label} lacks {len(needed)} of the model's weights, such as "
            f"{needed[0]}, so its states would be random."
        )


def _context(config: PreTrainedConfig, tokenizer_length: int) -> int:
    """How many tokens the model can read."""
    text = config.get_text_config()
    positions = getattr(text, "max_position_embeddings", None)
    if not positions or positions < 0:  # relative positions, as in T5
        return tokenizer_length
    return positions - 2 if text.model_type in _OFFSET_POSITIONS else positions
