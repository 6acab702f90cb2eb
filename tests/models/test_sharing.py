"""Rows that share work get what each would get alone, and nothing is computed twice."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from glottoscope.core.engine.model_choice import choose_model
from glottoscope.core.geometry.edits import Edit
from glottoscope.core.models.generation import generate
from glottoscope.core.models.reading import read_answers
from glottoscope.core.models.sharing.rows import Row, common_starts, shared_batches
from glottoscope.core.models.sharing.spans import Span

from .. import oracles, tiny
from . import families

AXES = oracles.unit(np.random.default_rng(0).normal(size=(2, tiny.BLOCKS + 1, 32)))
# Longer than Gemma's window of 8 tokens.
EXAMPLES = ["English: The old bridge is closed today. German:", "Say this in Spanish, please:"]
TEXTS = ["It rains.", "The children ran outside to look for snails.", "Where?"]
OTHERS = {
    "gemma2": families.decoder("gemma2", sliding_window=8, attn_logit_softcapping=0.5),
    "gpt-oss": families.decoder("gpt_oss", sliding_window=8),
    "chunked": families.decoder("llama4_text", attention_chunk_size=8),
    "alibi": families.decoder("falcon", alibi=True),
    "m2m": families.seq2seq("m2m_100"),
    "lfm2": families.decoder("lfm2", layer_types=["conv", "full_attention", "conv"]),
}
GENERATING = ["opt", "mixtral", "cohere", "mistral3", "qwen3-vl", "aya-vision", "llama3.2-vision"]
GENERATING += ["bart", "mt5", "nllb-moe", "t5gemma", "mamba", "falcon", "gemma3n", *OTHERS]
GENERATING += [name for name in tiny.ARCHITECTURES if name != "xlm-r"]
PLAIN = {"mamba", "lfm2", "bloom", "alibi", "nllb-moe", "gemma3n"}


@pytest.fixture
def load(store, host, checkpoint, tmp_path):
    def loaded(name):
        if name in tiny.ARCHITECTURES:
            folder = checkpoint(name)
        else:
            families.save((families.FAMILIES | OTHERS)[name], folder := tmp_path / name)
        ref = choose_model(folder, "float32", "cpu", store)
        return host.model(ref), host.tokenizer(ref)

    return loaded


def edit(alpha, layers, **options):
    return Edit(alpha, {layer: AXES[0, layer] for layer in layers}, **options)


def all_edits():
    """Both edits and all controls, at both kinds of positions, beginning at every layer."""
    yield None
    along, norms = dict(enumerate(AXES[1])), [0.3, 0.5, 0.7, 0.9]
    for only, layers in zip([False, True] * 2, [[1, 2], [1, 3], [0, 2], [3]], strict=True):
        yield edit(2, layers, generated_only=only)
        yield edit(-1, layers, generated_only=only, directions=along, norms=norms)
        yield edit(2, layers, generated_only=only, random_seed=1, norms=norms)
        yield edit(1, layers, generated_only=only, adds=True)
        yield edit(1, layers, generated_only=only, adds=True, random_seed=2)


def sweep(tokenizer):
    texts = [
        f"{examples} {text}" for examples, text in zip(EXAMPLES * 2, [*TEXTS, "No."], strict=True)
    ]
    return zip(*product(map(tokenizer.ids, texts), all_edits()), strict=True)


def assert_same_removal(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert [ours.norm_removed, ours.share_removed, *ours.layer_norms] == pytest.approx(
            [theirs.norm_removed, theirs.share_removed, *theirs.layer_norms], rel=2e-3, abs=1e-5
        )


@pytest.mark.parametrize("name", GENERATING)
def test_sharing_gives_the_plain_paths_outputs_losses_and_norms(name, load):
    model, tokenizer = load(name)
    with torch.inference_mode():
        assert model.shares() == (name not in PLAIN)
    if name in PLAIN:
        return
    plain = replace(model, shares=bool)
    prompts, edits = sweep(tokenizer)
    # With many end tokens, rows finish at different steps.
    model.network.generation_config.eos_token_id = list(range(2, tiny.VOCABULARY, 15))
    found, expected = (generate(own, tokenizer, prompts, edits, 20) for own in (model, plain))
    assert [(g.output, g.cut_off) for g in found] == [(g.output, g.cut_off) for g in expected]
    assert_same_removal(found, expected)
    answers = [[*prompt[:-12:-1], 2][-len(prompt) // 3 :] for prompt in prompts]
    found, expected = (
        read_answers(own, tokenizer, prompts, answers, edits) for own in (model, plain)
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.losses == pytest.approx(theirs.losses, rel=1e-4, abs=1e-4)
    assert_same_removal(found, expected)
    assert len({tuple(reading.losses) for reading in found}) > len(found) / 2
