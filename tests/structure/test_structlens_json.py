import json

import pytest

from glottoscope.core import GlottoscopeError, sentence_trees
from glottoscope.core.structure.sentence_trees import parse_structlens


def document(tokens=("a", "b"), layers=((0, [0, 0]),)):
    layers = [{"layer": layer, "argmax_heads": heads} for layer, heads in layers]
    return json.dumps({"tokens": tokens, "layers": layers})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_trees_survive_the_round_trip(llama, encoding):
    trees = sentence_trees(llama, "夜の雨 <b>")
    assert parse_structlens(trees.to_json().encode(encoding), "f").to_json() == trees.to_json()


def test_layers_may_be_any_and_in_any_order():
    content = document(["a", "b", "c"], [(7, [0, 0, 1]), (3, [0, 0, 0])])
    trees = parse_structlens(content.encode(), "f")
    assert trees.layers == (3, 7)
    assert trees.at(7).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "Expecting"),
        ("[]", '"tokens" and "layers"'),
        (document(tokens=[1, 2]), "must be a string"),
        (document(layers=[(0, [0])]), "1 heads for 2 tokens"),
        (document(layers=[(0, [0, 1])]), "earlier token"),
        (document(layers=[(0, [0, "0"])]), "integer"),
        (document(layers=[("0", [0, 0])]), 'integer "layer"'),
        (document(layers=[(0, [0, 0])] * 2), "twice"),
        (document(tokens=["a"] * 3000), "limit"),
        (document()[:-1] + ', "offsets": [1, 2]}', "a start and a stop"),
        (document()[:-1] + ', "offsets": [[0, 1]]}', "1 offsets for 2 tokens"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(GlottoscopeError, match=f"trees.json is not StructLens JSON: .*{cause}"):
        parse_structlens(content.encode(), "trees.json")
