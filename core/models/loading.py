"""Loading a model or its tokenizer through transformers."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import GenerationConfig, PreTrainedConfig, PreTrainedModel
from transformers.dynamic_module_utils import get_class_from_dynamic_module
from transformers.quantizers import AutoHfQuantizer

from ..errors import ModelError
from ..read_only import refuse_if_read_only
from .adapters import adapter_config, apply_adapter
from .files import CONFIG
from .hub import explain_hub_error, is_hub_error
from .identifying import Source, identify, lent_parts, refuse_changed, sources_of
from .identity import DECODER, ENCODER, ENCODER_DECODER, ModelFacts, ModelRef
from .memory import twin
from .stacks import LoadedModel, with_stacks
from .tokens import Tokenizer
from .tuning import END_OF_TEXT, card_verdict
from .verification import verified, with_weights_checked

# These number their positions from the padding id on, which costs two of them.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet"}
_OWN_KINDS = ("AutoModelForSeq2SeqLM", "AutoModelForMaskedLM", "AutoModelForCausalLM", "AutoModel")
_KINDS = {
    transformers.AutoModelForCausalLM: DECODER,
    transformers.AutoModelForImageTextToText: DECODER,
    transformers.AutoModelForSeq2SeqLM: ENCODER_DECODER,
}
# We decode greedily, so only these of a checkpoint's settings for generation count.
_TOKEN_SETTINGS = (
    "eos_token_id",
    "bos_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
    "bad_words_ids",
)
_NEEDS_TRUST = (
    "{} comes with its own code, which Glottoscope runs only if you ask. If you have read the code "
    "and trust it, add --trust-remote-code to the command (in Python, trust_remote_code=True)."
)


def load_skeleton(ref: ModelRef) -> LoadedModel:
    """The model's modules and shapes, without fetching any weights. It cannot run."""
    with _loading(ref) as sources:
        config = _config(ref, sources)
        auto, own = _classes(ref, sources, config)
        with torch.device("meta"):
            network = _untrained(auto, own, config)
    return with_stacks(ref, network, two_stacks=_KINDS.get(auto, ENCODER) == ENCODER_DECODER)


def load_facts(ref: ModelRef, tokenizer: Tokenizer) -> ModelFacts:
    """What the configuration says, without fetching any weights."""
    blocks = len(load_skeleton(ref).writer.blocks)
    with _loading(ref) as sources:
        config = _config(ref, sources)
        kind = _KINDS.get(_classes(ref, sources, config)[0], ENCODER)
        listed = _generation_config(ref, sources, config).eos_token_id
    if kind == ENCODER_DECODER and (languages := tokenizer.conventions.languages()):
        return ModelFacts(kind, blocks, False, None, None, *map(" ".join, languages))
    if not tokenizer.backend.chat_template:
        return ModelFacts(kind, blocks, False)
    end, stops = tokenizer.turn_end, None
    if isinstance(end, int) and not END_OF_TEXT.fullmatch(tokenizer.spelt([end])):
        stops = end in (listed if isinstance(listed, list) else [listed])
    card = card_verdict(sources[0].text("README.md")) if sources else None
    return ModelFacts(kind, blocks, True, card, stops)


def load_width(ref: ModelRef) -> int:
    """The size of a hidden state; of an encoder-decoder, the decoder's."""
    with _loading(ref) as sources:
        return _config(ref, sources).get_text_config(decoder=True).hidden_size


def load_tokenizer(ref: ModelRef) -> Tokenizer:
    with _loading(ref) as sources:
        config = _config(ref, sources)
        backend = _tokenizer(ref, sources, config)
        two_stacks = _KINDS.get(_classes(ref, sources, config)[0], ENCODER) == ENCODER_DECODER
        start = (
            _decoder_start(config, _generation_config(ref, sources, config)) if two_stacks else ()
        )
    # With its files missing, transformers builds a tokenizer that knows only special tokens.
    if len(backend) <= len(backend.all_special_ids) + 1:
        raise ModelError(
            f"{ref.label} has no tokenizer files. Save its tokenizer beside it.{_trust_hint(ref)}"
        )
    return Tokenizer(backend, _context(config, backend.model_max_length), start)


def _tokenizer(ref: ModelRef, sources: list[Source], config: PreTrainedConfig) -> Any:
    if ref.in_memory:
        return copy.deepcopy(lent_parts(ref.stamp)[1])
    # An adapter may bring a tokenizer, with new tokens or a chat template.
    source = next((s for s in sources if s.text("tokenizer_config.json")), sources[-1])
    backend = transformers.AutoTokenizer.from_pretrained(**_pinned(ref, source), config=config)
    if not backend.chat_template:  # a multimodal model may keep it with its processor
        backend.chat_template = source.settings("chat_template.json").get("chat_template")
    return backend


def load_model(ref: ModelRef, device: str, **placement: Any) -> LoadedModel:
    """Load and check `ref` on a device that is present.

    On "cuda" it spreads over the cards, then the CPU. `placement` overrides that with accelerate's
    options, such as `device_map`. A model in memory stays where it is.
    """
    with _loading(ref) as sources:
        config = _config(ref, sources)
        auto, own = _classes(ref, sources, config)
        kind = _KINDS.get(auto, ENCODER)
        report: dict[str, Any] = {"missing_keys": [], "unexpected_keys": []}
        if ref.seed is not None:
            with torch.random.fork_rng(devices=[]), torch.device("cpu"):
                torch.default_generator.manual_seed(ref.seed)
                network = _untrained(auto, own, config, dtype=getattr(torch, ref.dtype)).to(device)
        elif ref.in_memory:
            network = _borrowed(ref, kind)
        else:
            network, report = (own or auto).from_pretrained(
                **_pinned(ref, sources[-1]),
                config=config,
                dtype=getattr(torch, ref.dtype),
                output_loading_info=True,
                use_kernels=False,  # or on CUDA it would fetch code from the Hub, and run it
                # It would apply an adapter beside the weights itself, and report on that alone.
                adapter_kwargs={"subfolder": "no-adapter"} if ref.has_adapter else None,
                **({"device_map": "auto" if device == "cuda" else device} | placement),
            )
        model = with_stacks(ref, network, two_stacks=kind == ENCODER_DECODER)
        model = with_weights_checked(model, report["missing_keys"], report["unexpected_keys"])
        if ref.in_memory and kind != ENCODER and network.get_output_embeddings() is None:
            model = replace(model, missing=("lm_head.weight",))
        if ref.has_adapter and ref.seed is None:
            apply_adapter(network, sources[0])
        if kind != ENCODER:
            network.generation_config = _generation_config(ref, sources, config)
        if not all(source.commit for source in sources):
            _detach_from_files(network)
        network.eval()
        return verified(model, kind)


def _untrained(auto: Any, own: Any, config: PreTrainedConfig, **options: Any) -> PreTrainedModel:
    """With the weights that its architecture starts training from."""
    if own:
        return own._from_config(config, **options)
    return auto.from_config(config, trust_remote_code=False, **options)


def _borrowed(ref: ModelRef, kind: str) -> Any:
    if identify(ref.stamp, ref.dtype, Path()) != ref:
        raise ModelError(f"{ref.label} has changed since these results were asked for. Run again.")
    network = twin(lent_parts(ref.stamp)[0])
    return network.base_model if kind == ENCODER else network


def _detach_from_files(network: PreTrainedModel) -> None:
    """On a CPU, weights are a view of their file, and would change if it were saved over."""
    for tensor in (*network.parameters(), *network.buffers()):
        if tensor.device.type == "cpu":
            tensor.data = tensor.data.clone()


@contextmanager
def _loading(ref: ModelRef) -> Iterator[list[Source]]:
    """Give the `sources_of` the model, and explain what goes wrong."""
    refuse_if_read_only("load models")
    if ref.has_own_code and not ref.trusted:
        raise ModelError(_NEEDS_TRUST.format(ref.label))
    refuse_changed(ref)
    # Its report of unused and missing weights would alarm; we check those that matter.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # Its bar for reading weights suits only a terminal; tqdm takes None to mean that.
    hook = transformers.logging.set_tqdm_hook(lambda bar, a, k: bar(*a, **k | {"disable": None}))
    try:
        yield sources_of(ref)
    except ModelError:
        raise
    except Exception as error:  # each file format and backend raises its own kind
        if is_hub_error(error):
            name = ref.base if ref.base and ref.base in str(error) else ref.name
            raise ModelError(explain_hub_error(name, error)) from error
        if "trust_remote_code" in str(error) and not ref.trusted and _has_own_classes(ref):
            raise ModelError(_NEEDS_TRUST.format(ref.label)) from error
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load {ref.label}: {reason}{_trust_hint(ref)}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        transformers.logging.set_tqdm_hook(hook)
    refuse_changed(ref)


def _pinned(ref: ModelRef, source: Source) -> dict[str, Any]:
    """The arguments that pin `from_pretrained` to `source`."""
    pinned = {"pretrained_model_name_or_path": source.name, "trust_remote_code": ref.trusted}
    return pinned | ({"revision": source.commit} if source.commit else {})


def _has_own_classes(ref: ModelRef) -> bool:
    return any(source.own_classes() for source in sources_of(ref))


def _trust_hint(ref: ModelRef) -> str:
    """transformers tries a stock class in place of a model's own, which then fails obscurely."""
    return f" {_NEEDS_TRUST.format(ref.label)}" if not ref.trusted and _has_own_classes(ref) else ""


def _config(ref: ModelRef, sources: list[Source]) -> PreTrainedConfig:
    """Refuses all that it can before any weights are fetched."""
    if ref.in_memory:
        network = lent_parts(ref.stamp)[0]
        config = copy.deepcopy(network.config)
        config.architectures = [type(network).__name__]
    else:
        config = transformers.AutoConfig.from_pretrained(**_pinned(ref, sources[-1]))
    # A configuration can ask for kernels from the Hub too.
    config._attn_implementation = config._experts_implementation = None
    text = config.get_text_config()
    for part in (config, text):
        method = getattr(part, "quantization_config", None)
        if isinstance(method, dict) and not AutoHfQuantizer.supports_quant_method(method):
            raise ModelError(
                f"{ref.label} is quantized with {method['quant_method']}, which transformers does "
                f"not know, so its weights would load without their scales. Choose the model's "
                f"unquantized checkpoint."
            )
    embeds_languages = getattr(text, "use_lang_emb", False) and getattr(text, "n_langs", 1) > 1
    if embeds_languages or hasattr(text, "default_language"):  # some XLM models, and X-MOD
        raise ModelError(
            f"{ref.label} takes each text's language as an input of its own, which Glottoscope "
            f"does not give. Choose another model, such as FacebookAI/xlm-roberta-base."
        )
    if ref.has_adapter:
        adapter_config(sources[0])
    return config


def _generation_config(
    ref: ModelRef, sources: list[Source], config: PreTrainedConfig
) -> GenerationConfig:
    if ref.in_memory:
        own = getattr(lent_parts(ref.stamp)[0], "generation_config", None)
        saved = [part.to_dict() for part in (own, config) if part]
    else:
        saved = [source.settings("generation_config.json") for source in sources]
        saved.append(sources[-1].settings(CONFIG))
    saved.append(config.get_text_config(decoder=True).to_dict())
    found = {
        name: next((own[name] for own in saved if own.get(name) is not None), None)
        for name in _TOKEN_SETTINGS
    }
    return GenerationConfig(**found)


def _decoder_start(config: PreTrainedConfig, generation: GenerationConfig) -> tuple[int, ...]:
    """The start token, and any that the checkpoint forces after it, as BART does."""
    candidates = [
        generation.decoder_start_token_id,
        getattr(config, "decoder_start_token_id", None),
        getattr(getattr(config, "decoder", None), "bos_token_id", None),  # T5Gemma
        config.eos_token_id if config.model_type == "mbart" else None,
        generation.bos_token_id,
        getattr(config, "pad_token_id", None),
    ]
    start = next((token for token in candidates if token is not None), None)
    if start is None:
        raise ValueError("its configuration has no decoder_start_token_id.")
    forced = generation.forced_bos_token_id
    return (start,) if forced is None else (start, forced)


def _classes(ref: ModelRef, sources: list[Source], config: PreTrainedConfig) -> tuple[Any, Any]:
    """The Auto class for the model's kind and, if it is trusted to run one, its own class.

    We fetch that ourselves: an Auto class keeps the first that it saw, even after an edit.
    """
    if ref.in_memory:
        network, auto = lent_parts(ref.stamp)[0], _auto_class(config)
        unknown = auto is transformers.AutoModel and network.can_generate()
        return transformers.AutoModelForCausalLM if unknown else auto, type(network)
    source, named = sources[-1], getattr(config, "auto_map", {}) if ref.trusted else {}
    kind = next((kind for kind in _OWN_KINDS if kind in named), None)
    if kind is None:
        return _auto_class(config), None
    own = get_class_from_dynamic_module(named[kind], source.name, revision=source.commit)
    return getattr(transformers, kind), own


def _auto_class(config: PreTrainedConfig) -> Any:
    kind, saved = type(config), config.architectures or []
    encoder: Any = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING.get(kind, None)
    if encoder and encoder.__name__ in saved:  # such as T5's encoder, saved by itself
        return transformers.AutoModelForTextEncoding
    if config.is_encoder_decoder and kind in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForSeq2SeqLM
    if config.is_encoder_decoder:
        raise ValueError(f"a {config.model_type} model does not turn text into text.")
    # AutoModelForCausalLM would accept an encoder such as XLM-R too.
    is_decoder = getattr(config, "is_decoder", False)
    if kind in transformers.MODEL_FOR_MASKED_LM_MAPPING and not is_decoder:
        return transformers.AutoModel
    # An adapter names its weights by the class that the checkpoint was saved from.
    multimodal: Any = transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING.get(kind, None)
    is_causal = kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if multimodal and (multimodal.__name__ in saved or not is_causal):
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM if is_causal else transformers.AutoModel


def _context(config: PreTrainedConfig, tokenizer_length: int) -> int:
    """How many tokens the model can read."""
    text = config.get_text_config()
    positions = getattr(text, "max_position_embeddings", None)
    if not positions or positions < 0:  # relative positions, as in T5
        return tokenizer_length
    return positions - 2 if text.model_type in _OFFSET_POSITIONS else positions
