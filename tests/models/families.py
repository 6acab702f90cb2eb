"""Tiny random models of unusual families, made from transformers' own configurations."""

import inspect

import torch
import transformers as tf

from .. import tiny

IDS = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "vocab_size": tiny.VOCABULARY}
# Each configuration takes those of these that it knows.
_SMALL = (
    IDS
    | dict.fromkeys(["hidden_size", "d_model", "n_embd", "emb_dim", "dim"], 32)
    | dict.fromkeys(["intermediate_size", "d_ff", "ffn_dim", "hidden_dim", "d_inner"], 48)
    | dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim", "intermediate_size_mlp"], 48)
    | dict.fromkeys(["moe_intermediate_size", "shared_expert_intermediate_size"], 16)
    | dict.fromkeys(["num_hidden_layers", "num_layers", "n_layer", "n_layers"], tiny.BLOCKS)
    | dict.fromkeys(["encoder_layers", "decoder_layers"], tiny.BLOCKS)
    | dict.fromkeys(["num_attention_heads", "num_heads", "n_head", "n_heads"], 4)
    | dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 4)
    | dict.fromkeys(["num_experts", "num_local_experts", "n_routed_experts"], 4)
    | {"num_key_value_heads": 2, "head_dim": 8, "d_kv": 8, "num_experts_per_tok": 2}
    | {"embedding_size": 16, "max_position_embeddings": 512}
    | dict.fromkeys(["initializer_range", "init_std"], 0.2)
)
_VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 5}
_VISION |= {"num_attention_heads": 2, "image_size": 16, "patch_size": 8}


def small(model_type, **settings):
    known = inspect.signature(tf.CONFIG_MAPPING[model_type]).parameters
    return {k: v for k, v in _SMALL.items() if k in known or k in IDS} | settings


def _plain(auto, model_type, **settings):
    def make():
        return auto.from_config(
            tf.AutoConfig.for_model(model_type, **small(model_type, **settings))
        )

    return make


def decoder(model_type, **settings):
    return _plain(tf.AutoModelForCausalLM, model_type, **settings)


def encoder(model_type, **settings):
    return _plain(tf.AutoModelForMaskedLM, model_type, **settings)


def seq2seq(model_type, **settings):
    return _plain(tf.AutoModelForSeq2SeqLM, model_type, **settings)


def multimodal(model_type, text_type, vision=_VISION, text=None, **settings):
    def make():
        own = small(text_type, **text or {}) | {"model_type": text_type}
        config = tf.AutoConfig.for_model(
            model_type, text_config=own, vision_config=dict(vision), **settings
        )
        return tf.AutoModelForImageTextToText.from_config(config)

    return make


def _t5gemma():
    stack = small("gemma2")
    config = tf.T5GemmaConfig(encoder=stack, decoder=stack, vocab_size=tiny.VOCABULARY)
    return tf.T5GemmaForConditionalGeneration(config)


_QWEN_VISION = {"depth": 5, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
_QWEN_VISION |= {"out_hidden_size": 32, "deepstack_visual_indexes": [0]}
_MROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
_MLLAMA_VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
_MLLAMA_VISION |= {"num_global_layers": 1, "attention_heads": 2, "image_size": 16, "patch_size": 8}
_MLLAMA_VISION |= {"vision_output_dim": 32, "intermediate_layers_indices": [0]}

FAMILIES = {
    "mamba": decoder("mamba"),
    "opt": decoder("opt", word_embed_proj_dim=16),
    "falcon": decoder("falcon"),
    "mixtral": decoder("mixtral"),
    "cohere": decoder("cohere"),
    "llama4": decoder("llama4_text"),
    "gemma3n": decoder(
        "gemma3n_text",
        vocab_size_per_layer_input=tiny.VOCABULARY,
        hidden_size_per_layer_input=8,
        num_kv_shared_layers=0,
        laurel_rank=4,
    ),
    "mistral3": multimodal("mistral3", "mistral", _VISION | {"head_dim": 8}),
    "qwen3-vl": multimodal("qwen3_vl", "qwen3_vl_text", _QWEN_VISION, {"rope_parameters": _MROPE}),
    "aya-vision": multimodal("aya_vision", "cohere2", alignment_intermediate_size=16),
    "llama3.2-vision": multimodal(
        "mllama",
        "mllama_text_model",
        _MLLAMA_VISION,
        {"num_hidden_layers": tiny.BLOCKS + 1, "cross_attention_layers": [1]},
    ),
    "xlm": encoder("xlm", pad_index=1),
    "albert": encoder("albert"),
    "deberta": encoder("deberta-v2", embedding_size=32),
    "modernbert": encoder("modernbert", cls_token_id=0, sep_token_id=2),
    "longformer": encoder("longformer", attention_window=4),
    "t5-encoder": _plain(tf.AutoModelForTextEncoding, "t5"),
    "bart": seq2seq("bart", forced_eos_token_id=None),
    "mt5": seq2seq("mt5", decoder_start_token_id=1),
    "nllb-moe": seq2seq("nllb-moe", encoder_sparse_step=2, decoder_sparse_step=2),
    "t5gemma": _t5gemma,
}


def save(make, folder, words=None):
    """Returns the network, to serve as an oracle."""
    torch.manual_seed(0)
    network = make().float().eval()
    network.save_pretrained(folder)
    (words or tiny.tokenizer()).save_pretrained(folder)
    return network
