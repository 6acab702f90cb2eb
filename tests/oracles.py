"""Slow, plain versions of what the engine computes. They share no code with it."""

import numpy as np
import torch
from apted import APTED, Config


class _FreeRelabelling(Config):
    def rename(self, first, second):
        return 0

    def children(self, node):
        return node.children


class _Node:
    def __init__(self):
        self.children = []


def apted_distance(heads_a, heads_b):
    def tree(heads):
        nodes = [_Node() for _ in heads]
        for token in range(1, len(heads)):
            nodes[heads[token]].children.append(nodes[token])
        return nodes[0]

    return APTED(tree(heads_a), tree(heads_b), _FreeRelabelling()).compute_edit_distance()


def nearest_earlier(states):
    states = np.asarray(states, np.float64)
    later = range(1, len(states))
    return [0] + [int(np.linalg.norm(states[:t] - states[t], axis=1).argmin()) for t in later]


def block_states(network, blocks, **inputs):
    """One sentence's states before the first block and after each: (layers, tokens, hidden)."""
    states = []
    hooks = [blocks[0].register_forward_pre_hook(lambda _, args: states.append(args[0]))]
    for block in blocks:
        hooks.append(
            block.register_forward_hook(
                lambda _, __, out: states.append(out[0] if isinstance(out, tuple) else out)
            )
        )
    with torch.no_grad():
        network(**inputs)
    for hook in hooks:
        hook.remove()
    return torch.cat(states).double().numpy()
