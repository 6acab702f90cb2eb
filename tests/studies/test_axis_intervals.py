"""Geometry's intervals and layer shares, against a bootstrap that makes every axis anew."""

import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from glottoscope.core import language_geometry, read_corpus
from glottoscope.core.geometry.resampling import DrawnAxes, reach
from glottoscope.core.runs.states import summarise
from glottoscope.core.runs.stored_run import read_runs
from glottoscope.core.statistics import drawn_counts
from glottoscope.core.studies.geometry import intervals

from .. import oracles, tiny
from ..conftest import Work, correct

PROMPTS = {
    "en": ("Continue the following sentence: ", "Repeat this sentence: "),
    "es": ("Continúa la siguiente oración: ", "Translate English to Spanish: "),
    "gl": ("Continúa a seguinte oración: ", "Translate English to Galician: "),
}
close = partial(np.testing.assert_allclose, rtol=2e-3, atol=2e-4)


def lacking(corpus, tag, row):
    texts = [None if n == row else text for n, text in enumerate(corpus.texts[tag])]
    return replace(corpus, texts={**corpus.texts, tag: tuple(texts)})


MEASURED = lacking(read_corpus().select(list(PROMPTS), limit=7), "gl", 2)
FOR_AXES = lacking(read_corpus("starter-axes").select(list(PROMPTS), limit=9), "es", 4)


def plain_states(name, corpus):
    """By language, then by row."""
    network, tokenizer = tiny.build(name)
    state = partial(oracles.sentence_state, network, tokenizer, tiny.writing_blocks(name, network))
    return {
        tag: {
            row: state(prompts[1] + corpus.texts["en"][row] if name == "t5" else prompts[0], text)
            for row, text in enumerate(corpus.texts[tag])
            if text
        }
        for tag, prompts in PROMPTS.items()
    }


def draws(groups, seed):
    """The rows of each of 1,000 resamples of `groups`."""
    generator = np.random.default_rng(seed)
    picks = (generator.integers(len(groups), size=len(groups)) for _ in range(1000))
    return [[row for group in pick for row in groups[group]] for pick in picks]


def interval(estimate, drawn):
    return estimate + np.percentile(drawn - np.mean(drawn, axis=0), [2.5, 97.5], axis=0)


@pytest.mark.parametrize(
    ("name", "documents", "unit"),
    [("llama", "aaabbbbcc", "documents"), ("t5", "a" * 9, "sentences")],
)
def test_intervals_and_shares_equal_a_plain_bootstrap(
    name, documents, unit, checkpoint, monkeypatch, caplog
):
    monkeypatch.setattr(intervals, "_STATES_AT_ONCE", 3)
    options = {"axis_corpus": replace(FOR_AXES, documents=tuple(documents)), "threshold": -0.5}
    geometry = language_geometry(checkpoint(name), MEASURED, list(PROMPTS), **options)
    assert ("only 3 documents" in caplog.text) == (unit == "documents")
    fixed, states = plain_states(name, FOR_AXES), plain_states(name, MEASURED)
    groups = [[0, 1, 2], [3, 4, 5, 6], [7, 8]] if unit == "documents" else [[n] for n in range(9)]

    def axis(tag, rows):
        rows = [row for row in rows if row in fixed[tag]]
        return oracles.contrastive_axis(*([fixed[t][row] for row in rows] for t in (tag, "en")))

    axes = {t: [axis(t, rows) for rows in [range(9), *draws(groups, 1)]] for t in ("es", "gl")}

    def curves(language, tag, rows):
        """By measure, the estimate and then each draw's curve."""
        samples = [rows, *draws([[row] for row in rows], 0)]
        drawn = np.array([[states[language][row] for row in sample] for sample in samples])
        signed = (drawn * np.array(axes[tag])[:, None]).sum(axis=-1)
        cosine = signed / np.linalg.norm(drawn, axis=-1)
        found = {"signed": signed, "magnitude": abs(signed), "signed-cosine": cosine}
        return {measure: v.mean(axis=1) for measure, v in (found | {"cosine": abs(cosine)}).items()}

    rho = geometry.containment().to_pandas().set_index(["language", "axis"])
    for language, tag in [("gl", "es"), ("es", "es"), ("en", "gl")]:
        expected = curves(language, tag, list(states[language]))
        for measure, values in expected.items():
            rows = (
                geometry.curves(measure).to_pandas().query("language == @language and axis == @tag")
            )
            ends = interval(values[0], values[1:])
            close(rows[["low", "high"]].T, ends if "signed" in measure else ends.clip(0))
        late = expected["signed-cosine"][:, 2:].mean(axis=1)
        close(rho.loc[language, tag][["low", "high"]].tolist(), interval(late[0], late[1:]))

    both = list(states["gl"])
    there, back = (curves(*pair, both)["signed-cosine"] for pair in (("gl", "es"), ("es", "gl")))
    delta, [row] = (there - back)[:, 2:].mean(axis=1), geometry.asymmetry().to_pylist()
    close([row["low"], row["high"]], interval(delta[0], delta[1:]))
    assert row["axes_resampled"] == unit and f"axis-bootstrap:{unit}" in geometry.signature

    for measure in ("magnitude", "cosine"):
        late = curves("gl", "es", both)[measure][1:, 2:]
        chosen = late >= late.mean(axis=1, keepdims=True) - 0.5 * late.std(axis=1, keepdims=True)
        found = language_geometry(
            checkpoint(name), MEASURED, [*PROMPTS], select_by=measure, **options
        )
        shares = found.selection_shares()["share"]
        np.testing.assert_allclose(shares, chosen.mean(axis=0), atol=0.006)
    assert 0.02 < chosen.mean(axis=0).min() < 0.98


def test_intervals_cover_what_other_axis_sentences_give():
    """Planted states, where the axis is noisy and the measured sentences are too many to matter."""
    generator, hidden, count = np.random.default_rng(0), 64, 50
    english, shift = 5 * np.eye(hidden)[0], np.eye(hidden)[1]
    state = (english + shift + 3 * np.eye(hidden)[2])[None]
    counts, found = drawn_counts(count).astype(float), []
    for _ in range(200):
        own, contrast = (
            m + generator.normal(0, 0.5, (count, 1, hidden)) for m in (english + shift, english)
        )
        drawn = DrawnAxes(counts, {"a": own, "b": contrast}, {"axis": ("a", "b")}, {})
        estimate = state[0] @ oracles.contrastive_axis(own, contrast)[0]
        found.append([estimate, *estimate + reach(dict(drawn.project(state, 0))["axis"][:, 0])])
    estimates, lows, highs = np.transpose(found)
    assert 0.88 < ((lows < estimates.mean()) & (estimates.mean() < highs)).mean() < 0.99


def test_a_run_opens_without_states_and_an_earlier_one_keeps_its_intervals(
    llama, store, monkeypatch
):
    measure = partial(language_geometry, llama, MEASURED, list(PROMPTS), axis_corpus=FOR_AXES)
    with monkeypatch.context() as earlier:
        correct(earlier, intervals=1)
        before = measure().asymmetry()
    with store.transaction() as transaction:  # as runs were stored before there was such a method
        pinned = json.loads(transaction.query("SELECT pinned FROM runs")[0][0].as_py())
        del pinned["methods"]["intervals"]
        transaction.query("UPDATE runs SET pinned = $pinned", {"pinned": json.dumps(pinned)})
    now = measure(on_progress=(work := Work())).asymmetry()
    assert work == {"states": 8 + 8 + 9 + 1, "intervals": 3}
    assert before["delta_rho"] == now["delta_rho"] and before["low"] != now["low"]

    shutil.rmtree(store.states.folder)
    runs = read_runs(store)
    assert [run.analysis(store).results(store).asymmetry() for run in runs] == [now, before]
    summaries = summarise(runs, store)
    assert [(s.state, s.outdated) for s in summaries] == [("finished", False), ("finished", True)]
    assert not len(runs[1].analysis(store).results(store).selection_shares())
