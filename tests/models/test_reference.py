"""Real models, against the official StructLens library's trees and apted's distances."""

import json

import pytest

from glottoscope.core import Corpus, compare_languages, sentence_trees
from glottoscope.core.engine.model_choice import choose_model
from glottoscope.core.studies.trees.step import TreeStep

from ..conftest import ROOT, SMOL, hub_model

pytestmark = pytest.mark.hub
REFERENCE = json.loads((ROOT / "tests/data/structlens-smollm2-135m.json").read_text("utf-8"))


def test_trees_and_distances_equal_the_reference_at_every_layer(store):
    columns = {}
    for tree in REFERENCE["trees"]:
        columns.setdefault(tree["language"], []).append(tree["text"])
    corpus = Corpus.from_columns("reference", columns)
    rows = compare_languages(hub_model(SMOL), corpus, device="cpu").rows().to_pylist()

    found = TreeStep(choose_model(SMOL, "float32", "cpu", store), corpus).trees(store)
    stored_ids = store.query("FROM trees")["token_ids"].to_pylist()
    for tree in REFERENCE["trees"]:
        trees = found[tree["sentence"], tree["language"]]
        assert tree["token_ids"] in stored_ids
        assert {str(k): trees.at(k).tolist() for k in range(1, 31)} == tree["heads"]
        assert "\ufffd" not in "".join(trees.tokens)

    ted = {(r["sentence"], r["language_a"], r["language_b"], r["layer"]): r["ted"] for r in rows}
    assert len(REFERENCE["distances"]) == 18
    for pair in REFERENCE["distances"]:
        key = (pair["sentence"], *pair["languages"])
        assert {str(k): ted[*key, k] for k in range(1, 31)} == pair["ted"]


def test_text_that_the_tokenizer_lacks_is_marked_and_reported(caplog):
    trees = sentence_trees(hub_model("google/flan-t5-small"), "Rain is 雨")
    assert trees.tokens[-3:] == (" ", "<unk>", "</s>")
    assert "Unknown tokens: 20%" in caplog.text
