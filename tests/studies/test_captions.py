"""A figure's words tell what is drawn in it."""

import json

import pyarrow as pa
import pytest

from glottoscope.core import open_run
from glottoscope.core.figures.figure import Sample
from glottoscope.core.studies.compare.figures import DistanceFigures

from ..page_runs import open_page


@pytest.fixture(scope="module")
def comparison(lab):
    return open_run(lab.keys["controls"], cache=lab.store.folder)


@pytest.mark.parametrize(
    ("view", "word"), [("floor", "floor"), ("equal_length", "equal"), ("unrelated", "unrelated")]
)
def test_a_controls_heatmap_is_named_for_it(comparison, view, word):
    figure = DistanceFigures(comparison).heatmap(1, view)
    assert word in figure.name and word in figure.title.lower()
    assert "Normalised distance" not in figure.charts[0].to_json()
    assert figure.reading != DistanceFigures(comparison).heatmap(1).reading


def test_length_is_answered_for_the_chosen_pair(comparison):
    rows = comparison.rows().to_pandas().query("layer == 2")
    for (a, b), own in rows.groupby(["language_a", "language_b"]):
        answer = DistanceFigures(comparison).length_answer((b, a), 2)
        floor, distance, cut = own[["floor", "ted_normalized", "equal_length"]].mean()
        assert f"forces {floor:.3f} of a distance of {distance:.3f}," in answer
        assert f"at equal length the distance is {cut:.3f}." in answer


def test_trees_that_are_opened_at_equal_length_have_the_listed_distance(lab, store, comparison):
    lab.copy_to(store)
    listed = comparison.pair_sentences("en", "gl", 2, "equal_length").to_pylist()[0]
    view = {"unit": "token", "show": "en,gl", "sentence": listed["sentence"]}
    app = open_page("Trees", run=lab.keys["controls"][:8], cells="equal_length", **view)
    assert any(f"first {listed['tokens_a']} tokens" in said.value for said in app.markdown)
    sent = (json.loads(own.proto.json or "{}") for own in app.get("bidi_component"))
    [content] = [data["content"] for data in sent if "content" in data]
    print(json.dumps(content)[:1500], listed)
    assert 0


def test_rows_with_all_sentences_are_not_partial():
    def said(*counts):
        return str(Sample.of(pa.table({"sentences": counts}), False, 8)).replace("\xa0", " ")

    assert said(8, 8) == "N = 8 sentences"
    assert said(3, 8) == "Partial: N = 3 to 8 sentences of 8"
