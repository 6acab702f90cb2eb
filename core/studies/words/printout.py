"""What `glottoscope words` prints."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from ...printing import aligned, figure, interval
from .findings import Row, beating, by_pair, gold_finding, mantel_finding
from .pairing import Pair
from .results import SharedStructure

_PAIRS_ACROSS = 8


def printout(results: SharedStructure, layer: int | None) -> str:
    layer, parts = results.checked(layer), []
    if results.pairs:
        parts += [results.finding(layer), *_profiles(results), _pairs(results, layer)]
        parts.append(mantel_finding(results, layer))
    if results.parsed:
        parts += [gold_finding(results, layer), _parses(results)]
    return "\n\n".join(filter(None, [*parts, results.signature]))


def _profiles(results: SharedStructure) -> Iterator[str]:
    shared, unrelated = results.summary("shared"), results.summary("unrelated")
    beside = ", with unrelated sentences in brackets" * bool(len(unrelated))
    yield f"Shared structure by layer (0 is chance, 1 the same tree){beside}"
    layers = [(k, by_pair(shared, k), by_pair(unrelated, k)) for k in results.layers]
    for start in range(0, len(results.pairs), _PAIRS_ACROSS):
        pairs = results.pairs[start : start + _PAIRS_ACROSS]
        lines = [
            [str(k), *(_value(own, p) + f" ({_value(other, p)})" * bool(beside) for p in pairs)]
            for k, own, other in layers
        ]
        yield aligned([["layer", *map("/".join, pairs)], *lines])


def _pairs(results: SharedStructure, layer: int) -> str:
    names = ("shared", "unrelated", "agreement", "chance", "coverage", "gold_agreement")
    found = {name: by_pair(results.summary(name), layer) for name in names}
    shared, beyond = found["shared"], by_pair(results.beyond_unrelated(), layer)
    pairs = sorted(results.pairs, key=lambda p: -shared[p]["value"] if p in shared else 1)
    beats = beating(results, layer)
    columns = {
        "shared": [_estimate(shared, pair, ".2f") for pair in pairs],
        "less unrelated": [
            _estimate(beyond, pair, "+.2f") + ("*" if beats.get(pair) else " ") for pair in pairs
        ],
        **{name: [_value(found[name], pair) for pair in pairs] for name in names[2:]},
        "N": [figure(shared.get(pair, {}).get("sentences"), "d") for pair in pairs],
    }
    shown = [[name, *cells] for name, cells in columns.items() if {*map(str.strip, cells)} != {"-"}]
    lines = list(zip(["pair", *map("/".join, pairs)], *shown, strict=True))
    starred = " * beats unrelated sentences (paired, Holm-corrected p < 0.05)." * bool(beats)
    return f"At layer {layer}, with 95% intervals.{starred}\n\n{aligned(lines)}"


def _parses(results: SharedStructure) -> str:
    uuas, chance, chain = map(results.summary, ("uuas", "uuas_chance", "uuas_chain"))
    pairs = [(tag, tag) for tag in results.parsed]

    def cells(rows: pa.Table, layer: int) -> list[str]:
        found = by_pair(rows, layer)
        return [_value(found, pair) for pair in pairs]

    lines = [
        [str(k), *map("{} ({})".format, cells(uuas, k), cells(chance, k))] for k in results.layers
    ]
    table = aligned([["layer", *results.parsed], *lines, ["chain", *cells(chain, 0)]])
    return f"Share of the linguists' edges (uuas) by layer, with chance in brackets\n\n{table}"


def _value(rows: Mapping[Pair, Row], pair: Pair) -> str:
    return figure(rows.get(pair, {}).get("value"), ".2f")


def _estimate(rows: Mapping[Pair, Row], pair: Pair, digits: str) -> str:
    return f"{rows[pair]['value']:{digits}} {interval(rows[pair], digits)}" if pair in rows else "-"
