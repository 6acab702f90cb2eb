"""Layers that are chosen for their effect on some sentences must be judged on others."""

from ...corpus import Corpus
from ...store import Store
from ...store.history import corpus_contents, run_rows
from ..translation.step import TranslationStep

_CHANCE = "Layers that are chosen for their effect on some sentences owe part of it to chance"


def to_skip(scanned: Corpus) -> int:
    """The `skip` that leaves out the sentences of a scan."""
    return scanned.skipped + len(scanned)


def scan_note(scanned: Corpus) -> str:
    return f"{_CHANCE}. Sweep the layers that you choose on others, with {_options(scanned)}."


def reuse_warnings(step: TranslationStep, run_key: str | None, store: Store) -> list[str]:
    """A warning if a scan of the same model, older than the run, had some of its sentences."""
    runs, own = run_rows(store), step.corpus.texts[step.source]
    start = next((n for n, run in enumerate(runs) if run["run"] == run_key), 0)
    for run in runs[start:]:
        if run["revision"] == step.model.revision and run["settings"].get("scan"):
            scanned = Corpus.from_json(corpus_contents(store, run["run"])["corpus"])
            seen = {text for texts in scanned.texts.values() for text in texts}
            if both := sum(text in seen for text in own):
                return [
                    f"An earlier scan of this model had {both:,} of these {len(own):,} sentences. "
                    f"{_CHANCE}, so if that scan chose these layers, the effect is overstated. "
                    f"For held-out sentences, use {_options(scanned)}."
                ]
    return []


def _options(scanned: Corpus) -> str:
    sampled = scanned.sample_seed is not None
    return f"--skip {to_skip(scanned)}" + f" and a sample with seed {scanned.sample_seed}" * sampled
