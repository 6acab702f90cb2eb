"""Trees of known and of random shapes."""


def chain(n):
    return [0, *range(n - 1)]


def star(n):
    return [0] * n


def comb(n, spine_first):
    """A spine with a leaf at each joint. `spine_first(joint)` says which child comes first."""
    heads, spine = [0], 0
    while len(heads) < n:
        joint = len(heads) // 2
        heads += [spine, spine]
        spine = len(heads) - (2 if spine_first(joint) else 1)
    return heads[:n]


SHAPES = [
    chain,
    star,
    lambda n: comb(n, lambda _: True),
    lambda n: comb(n, lambda _: False),
    lambda n: comb(n, lambda joint: joint % 2),
]


def random_tree(n, reach, rng):
    return [0] + [int(rng.integers(max(0, token - reach), token)) for token in range(1, n)]
