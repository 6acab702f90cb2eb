"""What commands check before any work, and what their files hold."""

import pandas as pd
import pytest

from glottoscope.core import compare_models
from glottoscope.core.store.schema import TREES

from .. import tiny


@pytest.mark.parametrize("command", ["compare", "metrics"])
@pytest.mark.parametrize(("name", "last"), [("llama", 3), ("t5", 4)])
def test_a_layer_that_the_trees_lack_is_refused_before_any_work(
    glottoscope, checkpoint, store, command, name, last
):
    result = glottoscope(command, "--model", checkpoint(name), "--layer", last + 1)
    assert f"has layers 0 to {last}" in result.stderr
    assert not len(store.query(f"FROM {TREES.name}"))


def test_the_summary_of_two_models_has_their_edge_agreement(glottoscope, llama, tmp_path):
    other, summary = tiny.save("llama", tmp_path / "other", seed=1), tmp_path / "summary.csv"
    options = ["--languages", "en,de", "--limit", 3, "--controls", "--summary", summary]
    glottoscope("compare", "--model", llama, "--against", other, *options)

    rows = compare_models(llama, other, languages=["en", "de"], limit=3).rows().to_pandas()
    expected = rows.groupby(["language_a", "layer"])["edge_agreement"].mean()
    found = pd.read_csv(summary).set_index(["language_a", "layer"])
    paper = found["view"] == "paper"
    assert found["edge_agreement"][paper].to_dict() == pytest.approx(expected.to_dict())
    assert found["edge_agreement"][~paper].isna().all()
