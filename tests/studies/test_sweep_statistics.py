"""A sweep's statistics, on outputs that the tests plant in place of the model's."""

import numpy as np
import pyarrow as pa
import pytest
import sacrebleu
from scipy import stats

from glottoscope.core import ablation_sweep, read_corpus
from glottoscope.core.charts.word_diff import word_diff
from glottoscope.core.statistics import Groups, holm, sign_flip_test
from glottoscope.core.store.schema import GENERATIONS
from glottoscope.core.studies.translation.step import TranslationStep
from glottoscope.core.studies.translation.translator import GenerationUnit

CORPUS = read_corpus().select(limit=24)
ALPHAS = [0, 0.2, 0.4, 1.0]


@pytest.fixture
def planted(llama, axis_corpus, monkeypatch):
    """Galician loses its words with the dose, and at 1 is the source. Others stay as they are."""
    studies, plan = [], TranslationStep.plan
    monkeypatch.setattr(
        TranslationStep, "plan", lambda s, *args: studies.append(s) or plan(s, *args)
    )

    def run(unit, host):
        sources = {row["prompt"]: row for row in studies[-1].sources.to_pylist()}
        rows = []
        for (prompt, key), edit in zip(unit.keys, unit.edits, strict=True):
            row = sources[prompt]
            alpha = edit.alpha if edit and row["target"] == "gl" else 0
            words = row["reference"].split()
            kept = round(len(words) * (1 - row["sentence"] / 100 - alpha))
            output = row["source"] if alpha == 1 else " ".join(words[:kept])
            rows.append({"prompt": prompt, "edit": key, "output": output, "cut_off": False})
        rows = [row | {"norm_removed": 0.0, "share_removed": 0.0} for row in rows]
        return {GENERATIONS: pa.Table.from_pylist(rows)}

    monkeypatch.setattr(GenerationUnit, "run", run)
    return lambda scorer="chrf", **options: ablation_sweep(
        llama,
        "gl/es,ca/es",
        reverse=True,
        corpus=CORPUS,
        axis_corpus=axis_corpus,
        alphas=ALPHAS,
        layers=[2],
        scorer=scorer,
        **options,
    )


def matrix(results, column, target="gl", axis="es"):
    rows = results.rows().to_pandas().query("target == @target and axis == @axis")
    return rows.pivot(index="sentence", columns="alpha", values=column).to_numpy()


def test_changes_slopes_and_monotonicity(planted):
    results = planted()
    scores = matrix(results, "score")
    changes = scores - scores[:, :1]
    np.testing.assert_allclose(matrix(results, "delta"), changes)

    summary = results.summary().to_pandas().query("target == 'gl'")
    np.testing.assert_allclose(summary["delta"], changes.mean(axis=0))
    np.testing.assert_allclose(
        (summary["high"] - summary["low"]) / 2, 1.96 * stats.sem(changes, ddof=0), rtol=0.15
    )
    outputs = matrix(results, "output")[:, 1].tolist()
    corpus_score = sacrebleu.corpus_chrf(outputs, [CORPUS.texts["gl"]]).score
    assert summary["corpus_score"].iloc[1] == pytest.approx(corpus_score)

    trends = results.trends().to_pandas().set_index(["target", "axis"])
    slope = np.polyfit(ALPHAS, scores.mean(axis=0), 1)[0]
    assert trends.loc[("gl", "es"), "slope"] == pytest.approx(slope)
    assert trends["monotonic"].tolist() == [True, False, False, False]


def test_lower_is_better_for_ter(planted):
    results = planted("ter")
    trend = results.trends().to_pylist()[0]
    assert trend["slope"] > 0 and trend["monotonic"]
    scores, groups = matrix(results, "score")[:, 0], matrix(results, "group")[:, 0]
    assert scores[groups == "good"].max() < scores[groups == "bad"].min()
    listed = results.point_sentences("gl/es", "none", 0.4)["delta"].to_pylist()
    assert listed == sorted(listed, reverse=True)


def test_forward_minus_reversed_is_corrected_for_the_number_of_pairs(planted):
    results = planted()
    table = results.asymmetry().to_pandas()
    assert len(table) == 2 * 3
    real, null = table.query("target == 'gl'"), table.query("target == 'ca'")
    np.testing.assert_allclose(real["difference"], matrix(results, "delta").mean(axis=0)[1:])
    np.testing.assert_allclose(real["p_holm"], 2 * real["p"])
    assert (real["p_holm"] < 0.001).all() and (null["p_holm"] == 1).all()


def test_outputs_get_their_language_and_flags(planted):
    results = planted()
    assert matrix(results, "copied").mean(axis=0).tolist() == [0, 0, 0, 1]
    shares = results.output_languages().to_pandas().query("target == 'gl'")
    np.testing.assert_allclose(shares.groupby("alpha")["share"].sum(), 1)
    shares = shares.set_index(["alpha", "output_language"])["share"]
    assert shares[0, "gl"] > 0.8 and shares[1, "en"] > 0.9


@pytest.mark.parametrize(("split", "size"), [("median", 12), ("thirds", 8)])
def test_groups_part_the_sentences_by_their_baseline(planted, split, size):
    results = planted(split=split)
    good, bad = (results.summary(group).to_pylist()[0] for group in ("good", "bad"))
    ordered = np.sort(matrix(results, "score")[:, 0])
    assert bad["sentences"] == size and bad["score"] == pytest.approx(ordered[:size].mean())
    assert good["score"] == pytest.approx(ordered[-good["sentences"] :].mean())


def test_the_sign_flip_test_agrees_with_scipys_exact_one():
    differences = np.random.default_rng(0).normal([0, 0.5, 1], size=(12, 3))
    exact = stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
    for repeats in (1, 3):
        groups = Groups.of([None] * 12 * repeats, [*range(12)] * repeats)
        p_values = sign_flip_test(np.tile(differences, (repeats, 1)), groups)
        np.testing.assert_allclose(p_values, exact, atol=0.015)


def test_holms_correction():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("before", "after", "gone", "new"),
    [
        ("El perro duerme.", "The perro duerme bien.", ["El"], ["The", " bien"]),
        ("今天下雨。", "今天下雪。", ["雨"], ["雪"]),
        ("Same.", "", ["Same."], []),
    ],
)
def test_the_word_diff_marks_what_changed_and_loses_nothing(before, after, gone, new):
    for text, marked, changed in zip(
        (before, after), word_diff(before, after), (gone, new), strict=True
    ):
        assert "".join(piece for piece, _ in marked) == text
        assert [piece for piece, differs in marked if differs] == changed
