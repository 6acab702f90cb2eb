import networkx as nx
import numpy as np
import pytest
import torch

from glottoscope.core import spanning_trees
from glottoscope.core.structure import trees

from .. import oracles


@pytest.fixture(params=["product", "difference"])
def each_method(request, monkeypatch):
    """MPS measures by differences; run that code here too."""
    if request.param == "difference":
        monkeypatch.setattr(trees, "distances_by_product", trees.distances_by_difference)
        monkeypatch.setattr(trees, "_DIFFERENCES_AT_ONCE", 50_000)


def random_states(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("seed", range(5))
def test_is_the_maximum_spanning_tree_of_equation_1(seed):
    states = random_states(14, 6, seed=seed).double().numpy()
    graph = nx.DiGraph()
    for j in range(len(states)):
        for i in range(j):
            graph.add_edge(i, j, weight=1 / (1 + np.linalg.norm(states[i] - states[j])))
    heads = spanning_trees(torch.tensor(states)).tolist()
    assert set(nx.maximum_spanning_arborescence(graph).edges) == {
        (head, token) for token, head in enumerate(heads) if token
    }


@pytest.mark.parametrize("offset", [0, 3e4, 1e6])
def test_keeps_its_precision_beside_huge_coordinates(each_method, offset):
    states = random_states(2, 3, 70, 96)
    states[..., 5] += offset
    states[..., 0, :] *= 170
    expected = [[oracles.nearest_earlier(sentence) for sentence in batch] for batch in states]
    assert spanning_trees(states).tolist() == expected


def test_the_earliest_of_tied_tokens_wins(each_method):
    ids = torch.randint(7, (131,), generator=torch.Generator().manual_seed(0))
    states = (random_states(7, 577) * 40 + 300)[ids]
    assert spanning_trees(states).tolist() == oracles.nearest_earlier(states)
    assert spanning_trees(torch.ones(4, 3)).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_measures_half_precision_states_exactly(each_method, dtype):
    states = (random_states(40, 32) * 1000).to(dtype)
    assert spanning_trees(states).tolist() == oracles.nearest_earlier(states.double())


def test_later_tokens_do_not_change_earlier_heads():
    states = random_states(30, 8)
    for length in (1, 2, 17):
        assert torch.equal(spanning_trees(states[:length]), spanning_trees(states)[:length])


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_refuses_non_finite_states(value):
    states = random_states(5, 4)
    states[3, 1] = value
    with pytest.raises(ValueError, match="non-finite"):
        spanning_trees(states)


@pytest.mark.parametrize("shape", [(4,), (0, 4), (2, 3, 0)])
def test_refuses_shapes_without_tokens(shape):
    with pytest.raises(ValueError, match="shape"):
        spanning_trees(torch.zeros(shape))
