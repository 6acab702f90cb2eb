"""Other libraries' tree edit distance, each as a way to prepare a tree and to compare two."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from apted import APTED
from apted.helpers import Tree
from edist.ted import standard_ted

Heads = Sequence[int]


def _pre_order(heads: Heads) -> list[int]:
    """Each node's parent, with the nodes numbered in pre-order and -1 for the root's."""
    children = _children([-1, *heads[1:]])
    parents: list[int] = []
    waiting = [(0, -1)]
    while waiting:
        token, parent = waiting.pop()
        waiting += [(child, len(parents)) for child in reversed(children[token])]
        parents.append(parent)
    return parents


def _children(parents: Heads) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    return children


def _apted_tree(heads: Heads) -> Tree:
    nodes = [Tree("") for _ in heads]
    for token in range(1, len(heads)):
        nodes[heads[token]].children.append(nodes[token])
    return nodes[0]


def _x_ted(a: Any, b: Any) -> float:
    return import_module("xted").x_ted_compute(*a, *b)


# All labels are equal, which makes relabelling free.
PEERS: dict[str, tuple[Callable[[Heads], Any], Callable[[Any, Any], float]]] = {
    "x-ted": (lambda h: (_pre_order(h), [""] * len(h)), _x_ted),
    "edist": (
        lambda h: ([0] * len(h), _children(_pre_order(h))),
        lambda a, b: standard_ted(*a, *b),
    ),
    "apted": (_apted_tree, lambda a, b: APTED(a, b).compute_edit_distance()),
}
if not find_spec("xted"):  # it supports Python up to 3.12
    del PEERS["x-ted"]


def peer_distances(name: str, trees: Sequence[np.ndarray], pairs: np.ndarray) -> np.ndarray:
    """Each tree that is used is prepared once."""
    prepare, compare = PEERS[name]
    prepared = {index: prepare(trees[index].tolist()) for index in np.unique(pairs).tolist()}
    return np.array([compare(prepared[a], prepared[b]) for a, b in pairs.tolist()])
