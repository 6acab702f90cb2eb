"""Slow, plain versions of what the engine computes. They share no code with it."""

from functools import partial

import numpy as np
import torch
from apted import APTED, Config

NAMES = {"es": "Spanish", "de": "German", "id": "Indonesian"}
COMPLETIONS = {
    "en": "Continue the following sentence: ",
    "es": "Continúa la siguiente oración: ",
    "de": "Setze den folgenden Satz fort: ",
    "id": "Lanjutkan kalimat berikut: ",
}


class _FreeRelabelling(Config):
    def rename(self, first, second):
        return 0

    def children(self, node):
        return node.children


class _Node:
    def __init__(self):
        self.children = []


def apted_distance(heads_a, heads_b):
    def tree(heads):
        nodes = [_Node() for _ in heads]
        for token in range(1, len(heads)):
            nodes[heads[token]].children.append(nodes[token])
        return nodes[0]

    return APTED(tree(heads_a), tree(heads_b), _FreeRelabelling()).compute_edit_distance()


def nearest_earlier(states):
    states = np.asarray(states, np.float64)
    later = range(1, len(states))
    return [0] + [int(np.linalg.norm(states[:t] - states[t], axis=1).argmin()) for t in later]


def block_states(network, blocks, **inputs):
    """One sentence's states before the first block and after each: (layers, tokens, hidden)."""
    states = []
    hooks = [blocks[0].register_forward_pre_hook(lambda _, args: states.append(args[0]))]
    for block in blocks:
        hooks.append(
            block.register_forward_hook(
                lambda _, __, out: states.append(out[0] if isinstance(out, tuple) else out)
            )
        )
    with torch.no_grad():
        network(**inputs)
    for hook in hooks:
        hook.remove()
    return torch.cat(states).double().numpy()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def sentence_state(network, tokenizer, blocks, prompt, text, pooling="mean"):
    """A sentence's state (layers, hidden) after `prompt` or, for T5, as its answer."""
    if network.config.is_encoder_decoder:
        ids = [network.config.decoder_start_token_id, *tokenizer(text)["input_ids"][:-1]]
        inputs = {"input_ids": tokenizer(prompt)["input_ids"], "decoder_input_ids": ids}
        own = list(range(1, len(ids)))
    else:
        encoded = tokenizer(prompt + text)
        inputs = {"input_ids": encoded["input_ids"]}
        spans = map(encoded.token_to_chars, range(len(encoded["input_ids"])))
        own = [token for token, span in enumerate(spans) if span and span.end > len(prompt)]
    states = block_states(network, blocks, **{k: torch.tensor([v]) for k, v in inputs.items()})
    return states[:, {"mean": own, "last": own[-1:], "all": slice(None)}[pooling]].mean(axis=1)


def axis_states(network, tokenizer, blocks, corpus, language):
    """The state of each of a language's axis sentences, under our usual prompts."""
    states = []
    for english, text in zip(corpus.texts["en"], corpus.texts[language], strict=True):
        prompt = COMPLETIONS[language]
        if network.config.is_encoder_decoder:
            name = NAMES.get(language)
            prompt = (
                f"{f'Translate English to {name}' if name else 'Repeat this sentence'}: {english}"
            )
        states.append(sentence_state(network, tokenizer, blocks, prompt, text))
    return states


def contrastive_axis(states, english_states):
    return unit(unit(np.mean(states, axis=0)) - unit(np.mean(english_states, axis=0)))


def ablated_answer(network, blocks, ids, axis, layers, alpha, new_tokens, generated_only=False):
    """transformers' own greedy answer to one prompt, under the thesis's hook."""

    def ablate(layer, _block, _inputs, output):
        states = output[0] if isinstance(output, tuple) else output
        vector = torch.tensor(axis[layer], dtype=states.dtype)
        edited = states[:, -1:] if generated_only else states
        edited -= alpha * (edited @ vector)[..., None] * vector

    hooks = [blocks[k - 1].register_forward_hook(partial(ablate, k)) for k in layers]
    prompt = torch.tensor([ids])
    answer = network.generate(
        prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=new_tokens, do_sample=False
    )
    for hook in hooks:
        hook.remove()
    return answer[0, 1 if network.config.is_encoder_decoder else len(ids) :].tolist()
