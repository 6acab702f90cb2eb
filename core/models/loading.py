"""Loading a model or its tokenizer through transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from ..errors import ModelError
from ..read_only import refuse_if_read_only
from .identity import (
    DECODER,
    ENCODER,
    ENCODER_DECODER,
    ModelFacts,
    ModelRef,
    explain_hub_error,
    own_classes,
    refuse_changed,
)
from .tokens import Tokenizer

# These number their positions from the padding id on, which costs two of them.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet"}
_OWN_KINDS = ("AutoModelForSeq2SeqLM", "AutoModelForMaskedLM", "AutoModelForCausalLM", "AutoModel")
_NEEDS_TRUST = (
    "{} comes with its own code, which Glottoscope runs only if you ask. If you have read the code "
    "and trust it, add --trust-remote-code to the command (in Python, trust_remote_code=True)."
)


@dataclass(frozen=True)
class Stack:
    """A part of a model that runs a stack of blocks, without any output head."""

    module: nn.Module
    blocks: nn.ModuleList


@dataclass(frozen=True)
class LoadedModel:
    """`reader` and `writer` are an encoder-decoder's two stacks, and any other model's only one."""

    ref: ModelRef
    network: PreTrainedModel
    reader: Stack
    writer: Stack
    missing: tuple[str, ...]  # weights outside the reader that the checkpoint lacks

    @property
    def device(self) -> torch.device:
        """Where inputs go."""
        device = next(self.network.get_input_embeddings().parameters()).device
        # accelerate moves the inputs of an offloaded part itself.
        return torch.device("cpu") if device.type == "meta" else device


def load_skeleton(ref: ModelRef) -> LoadedModel:
    """The model's modules and shapes, without fetching any weights. It cannot run."""
    with _loading(ref) as source:
        config = transformers.AutoConfig.from_pretrained(**source)
        auto, own = _classes(ref, config)
        with torch.device("meta"):
            network = own(config) if own else auto.from_config(config, trust_remote_code=False)
    writer = _stack(ref, _text_trunk(network))
    reader = _stack(ref, network.get_encoder()) if config.is_encoder_decoder else writer
    return LoadedModel(ref, network, reader, writer, ())


def load_facts(ref: ModelRef, tokenizer: Tokenizer) -> ModelFacts:
    """What the configuration says, without fetching any weights."""
    model = load_skeleton(ref)
    auto, _ = _classes(ref, model.network.config)
    kind = {
        transformers.AutoModelForCausalLM: DECODER,
        transformers.AutoModelForSeq2SeqLM: ENCODER_DECODER,
    }.get(auto, ENCODER)
    return ModelFacts(kind, len(model.writer.blocks), bool(tokenizer.backend.chat_template))


def load_tokenizer(ref: ModelRef) -> Tokenizer:
    with _loading(ref) as source:
        config = transformers.AutoConfig.from_pretrained(**source)
        backend = transformers.AutoTokenizer.from_pretrained(**source)
    # With its files missing, transformers builds a tokenizer that knows only special tokens.
    if len(backend) <= len(backend.all_special_ids) + 1:
        raise ModelError(
            f"{ref.label} has no tokenizer files. Save its tokenizer beside it.{_trust_hint(ref)}"
        )
    start = getattr(config, "decoder_start_token_id", None) if config.is_encoder_decoder else None
    return Tokenizer(backend, _context(config, backend.model_max_length), start)


def load_model(ref: ModelRef, device: str, **placement: Any) -> LoadedModel:
    """Load `ref` on a device that is present. On "cuda" it spreads over the cards, then the CPU.

    `placement` overrides that with accelerate's options, such as `device_map`.
    """
    with _loading(ref) as source:
        config = transformers.AutoConfig.from_pretrained(**source)
        auto, own = _classes(ref, config)
        network, report = (own or auto).from_pretrained(
            **source,
            **({"config": config} if own else {}),
            dtype=getattr(torch, ref.dtype),
            output_loading_info=True,
            **({"device_map": "auto" if device == "cuda" else device} | placement),
        )
        if ref.is_local:
            _detach_from_files(network)
    writer = _stack(ref, _text_trunk(network))
    reader = _stack(ref, network.get_encoder()) if config.is_encoder_decoder else writer
    missing = tuple(sorted(key for key in report["missing_keys"] if "pooler." not in key))
    prefix = next(name for name, module in network.named_modules() if module is reader.module)
    refuse_missing(ref, [key for key in missing if key.startswith(prefix)])
    return LoadedModel(ref, network.eval(), reader, writer, missing)


def _detach_from_files(network: PreTrainedModel) -> None:
    """On a CPU, weights are a view of their file, and would change if it were saved over."""
    for tensor in (*network.parameters(), *network.buffers()):
        if tensor.device.type == "cpu":
            tensor.data = tensor.data.clone()


def refuse_missing(ref: ModelRef, needed: Sequence[str]) -> None:
    """transformers fills missing weights in at random."""
    if needed:
        raise ModelError(
            f"The checkpoint of {ref.label} lacks {len(needed)} of the model's weights, such as "
            f"{needed[0]}, so its results would be random."
        )


@contextmanager
def _loading(ref: ModelRef) -> Iterator[dict[str, Any]]:
    """Give the arguments that pin `from_pretrained` to `ref`, and explain what goes wrong."""
    refuse_if_read_only("load models")
    if ref.has_own_code and not ref.trusted:
        raise ModelError(_NEEDS_TRUST.format(ref.label))
    source = {"pretrained_model_name_or_path": ref.name, "trust_remote_code": ref.trusted}
    if ref.is_local:
        refuse_changed(ref)
    else:
        source["revision"] = ref.commit
    # Its report of unused and missing weights would alarm; we check those that matter.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield source
    except Exception as error:  # each file format and backend raises its own kind
        if isinstance(error.__cause__, HfHubHTTPError | LocalEntryNotFoundError):
            raise ModelError(explain_hub_error(ref.name, error)) from error
        if "trust_remote_code" in str(error) and not ref.trusted:
            raise ModelError(_NEEDS_TRUST.format(ref.label)) from error
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load {ref.label}: {reason}{_trust_hint(ref)}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if ref.is_local:
        refuse_changed(ref)


def _trust_hint(ref: ModelRef) -> str:
    """transformers tries a stock class in place of a model's own, which then fails obscurely."""
    untrusted = not ref.trusted and own_classes(ref.name, ref.commit)
    return f" {_NEEDS_TRUST.format(ref.label)}" if untrusted else ""


def _classes(ref: ModelRef, config: PreTrainedConfig) -> tuple[Any, Any]:
    """The Auto class for the model's kind and, if it is trusted to run one, its own class.

    We fetch that ourselves: an Auto class keeps the first that it saw, even after an edit.
    """
    named = getattr(config, "auto_map", {}) if ref.trusted else {}
    kind = next((kind for kind in _OWN_KINDS if kind in named), None)
    if kind is None:
        return _auto_class(config), None
    own = get_class_from_dynamic_module(named[kind], ref.name, revision=ref.commit)
    return getattr(transformers, kind), own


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


def _stack(ref: ModelRef, trunk: nn.Module) -> Stack:
    """Its blocks are the shallowest list of modules; the longest, should there be several."""
    lists = {n: m for n, m in trunk.named_modules() if isinstance(m, nn.ModuleList) and len(m)}
    if not lists:
        raise ModelError(f"{ref.label} has no stack of transformer blocks to read.")
    return Stack(trunk, lists[min(lists, key=lambda name: (name.count("."), -len(lists[name])))])


def _context(config: PreTrainedConfig, tokenizer_length: int) -> int:
    """How many tokens the model can read."""
    text = config.get_text_config()
    positions = getattr(text, "max_position_embeddings", None)
    if not positions or positions < 0:  # relative positions, as in T5
        return tokenizer_length
    return positions - 2 if text.model_type in _OFFSET_POSITIONS else positions
