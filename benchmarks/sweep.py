"""A sweep, rows stored, against `generate` with a hook for one condition after another."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from glottoscope.core.engine.runner import run
from glottoscope.core.geometry.edits import Edit
from glottoscope.core.models import prompts
from glottoscope.core.models.identity import DECODER, ModelFacts
from glottoscope.core.scoring import identify_scorer
from glottoscope.core.store import Store
from glottoscope.core.studies.sweep.results import Sweep
from glottoscope.core.studies.sweep.settings import SweepSettings
from glottoscope.core.studies.translation.axes import Axes, StateReader
from glottoscope.core.studies.translation.step import Condition, Pair, TranslationStep
from glottoscope.core.studies.translation.translator import Translator

from .figures import Figure, check, timed
from .random_models import APERTUS_8B, RandomHost

TOKENS_IN, TOKENS_OUT, PLAIN_BATCH = 48, 32, 32
_PAIRS = [("gl", "es"), ("ca", "es"), ("af", "nl"), ("af", "de")]  # each both ways
_LAYERS = (25, 27)


def on_gpu() -> Iterator[Figure]:
    host = RandomHost("apertus", APERTUS_8B, "cuda:0", "bfloat16")
    yield from against_generate("Apertus-8B's shape", host, 200)


def against_generate(name: str, host: RandomHost, sentences: int) -> Iterator[Figure]:
    """The axes are made beforehand for both. Only ours scores, inspects and stores."""
    study = _study(host, sentences)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        other = host.corpus("warm", {tag: [TOKENS_IN] for tag in study.corpus.languages})
        run(replace(study, corpus=other), store, host)
        seconds, _ = timed(partial(run, study, store, host))
        rows, edits = Sweep.read(study, store).frame, study.edits(store)

    pair, times, equal = study.pairs[0], [], []
    for alpha in (0.0, SweepSettings.default("alphas")[-1]):
        own = rows[(rows["target"] == pair.target) & (rows["axis"] == pair.axis)]
        own = own[own["alpha"] == alpha]
        edit = edits[study.conditions[Condition(pair, "none", alpha)]]
        taken, outputs = timed(partial(_plainly, host, own["source"].tolist(), edit))
        times.append(taken)
        equal += (own["output"] == outputs).tolist()
    check(all(equal) or host.ref.dtype != "float32", "`generate` gives other outputs")
    plain = times[0] * len(study.targets) + times[1] * len(study.pairs) * len(
        SweepSettings.default("alphas")
    )
    yield Figure(
        f"A sweep with {name}: 8 pairs, 5 doses, {sentences} sentences",
        f"{seconds:.0f} s, {plain / seconds:.1f}× as fast as `generate` ({plain:.0f} s, from two "
        f"conditions); {np.mean(equal):.0%} of outputs equal",
        "8×",
        plain >= 8 * seconds,
    )


def _study(host: RandomHost, sentences: int) -> TranslationStep:
    pairs = tuple(Pair(*way, _LAYERS) for pair in _PAIRS for way in (pair, pair[::-1]))
    tags = ["en", *dict.fromkeys(pair.target for pair in pairs)]
    reader = StateReader(host.ref, ModelFacts(DECODER, 32, False), {}, "mean")
    axes = Axes(reader, host.corpus("axes", dict.fromkeys(tags, [8] * 5)))
    # The language's name is one more token, and gives each target a baseline of its own.
    corpus = host.corpus("sweep", dict.fromkeys(tags, [TOKENS_IN - 1] * sentences))
    translator = Translator(host.ref, prompts.FEW_SHOT, "{sentence} {language}", "", {}, TOKENS_OUT)
    scorer = identify_scorer("chrf", Path())
    return TranslationStep(
        translator, axes, corpus, pairs, scorer, SweepSettings.default("alphas"), repeats=True
    )


def _plainly(host: RandomHost, sources: Sequence[str], edit: Edit | None) -> list[str]:
    model, tokenizer = host.model(host.ref), host.tokenizer(host.ref)

    def ablate(axis: torch.Tensor, _block: object, _args: object, h: torch.Tensor) -> torch.Tensor:
        assert edit
        return (h.float() - edit.alpha * (h.float() @ axis)[..., None] * axis).to(h.dtype)

    hooks = [
        model.writer.blocks[layer - 1].register_forward_hook(
            partial(ablate, torch.tensor(axis, dtype=torch.float32, device=model.device))
        )
        for layer, axis in (edit.axes if edit else {}).items()
    ]
    ids = torch.tensor([tokenizer.ids(f"{source} w0") for source in sources], device=model.device)
    options = {"max_new_tokens": TOKENS_OUT, "do_sample": False, "pad_token_id": 0}
    network: Any = model.network
    answers = [
        network.generate(batch, attention_mask=torch.ones_like(batch), **options)
        for batch in ids.split(PLAIN_BATCH)
    ]
    for hook in hooks:
        hook.remove()
    return [tokenizer.text(answer[TOKENS_IN:]) for answer in torch.cat(answers).tolist()]
