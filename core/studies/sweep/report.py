"""What a report shows of a sweep."""

from collections.abc import Iterator

import pyarrow.compute as pc

from ...figures.blocks import Block, figure_block, figure_choice
from ..translation.step import NONE
from .demonstration import dose_content
from .figures import SweepFigures
from .results import Sweep


def blocks(results: Sweep, sentences: int) -> Iterator[Block]:
    figures = SweepFigures(results, step := results.step)
    pairs = {pair.name: pair for pair in step.pairs if len(figures.own(pair))}
    if step.scan:
        yield figure_choice({n: figures.layers(p) for n, p in pairs.items()}, "Pair", wide=True)
        return
    if step.matrix:
        by_dose = {f"{alpha:g}": figures.matrix(alpha) for alpha in step.alphas}
        yield figure_choice(by_dose, "Dose", step.alphas.index(results.strongest), wide=True)
    yield figure_choice(
        {name: figures.doses(pair) for name, pair in pairs.items()}, "Pair", wide=True
    )
    beside = figures.references if step.steers else figures.cosines
    for make in figures.against_controls, beside, figures.output_languages, figures.damage:
        yield figure_choice({name: make(pair) for name, pair in pairs.items()}, "Pair")
    if len(pairs) > 1 and not step.matrix:
        yield figure_block(figures.all_pairs())
        yield figure_block(figures.asymmetry())

    rows = results.rows().filter((pc.field("control") == NONE) | (pc.field("alpha") == 0))
    views = {}
    for name, pair in pairs.items():
        own = rows.filter((pc.field("target") == pair.target) & (pc.field("axis") == pair.axis))
        for number in sorted(own["sentence"].unique().to_pylist())[:sentences]:
            doses = own.filter(pc.field("sentence") == number).to_pylist()
            views[f"{name} · {number} · {doses[0]['source']}"] = dose_content(results, pair, doses)
    yield Block(
        "doses", views, "Translations of" if results.generated else "References of", wide=True
    )
