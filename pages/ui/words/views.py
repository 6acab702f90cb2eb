"""Shared structure of one model or two, and the way from its figures down to the sentences."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.charts.languages import CELL
from glottoscope.core.corpus import language_name
from glottoscope.core.engine.work import InTurn
from glottoscope.core.figures.figure import short_names
from glottoscope.core.structure.sentence_trees import matching_layers
from glottoscope.core.studies.trees.step import TreeStep
from glottoscope.core.studies.words import findings
from glottoscope.core.studies.words.analysis import WordsAnalysis
from glottoscope.core.studies.words.figures import WordFigures, from_pivot
from glottoscope.core.studies.words.results import SharedStructure
from glottoscope.core.studies.words.tables import word_tables

from ..languages.distances import sentences
from ..shell import url
from ..shell.frame import open_page
from ..shell.progress import offer
from ..shell.stored import recalled, recalling, remembered
from ..shell.text import literal, show_notes, show_warnings
from ..widgets.figures import Click, as_latex, downloads, layer_slider, pivot_box, show_figure

_OURS = (
    "Shared structure is Glottoscope's own measure, not the papers'. It asks whether two trees "
    "join the same words. That does not make the trees syntax: in the models that we tried, they "
    "have fewer of linguists' edges than a plain chain of words has."
)


def measured(analyses: Sequence[WordsAnalysis], subject: str) -> list[SharedStructure]:
    """What is stored, below an offer to measure the rest. Empty until each has something."""
    if not analyses:
        st.info("No shared structure is stored for this run.", icon=":material/info:")
        return []
    found = [remembered(SharedStructure.read, analysis.word_steps) for analysis in analyses]
    # A container of its own keeps the charts in place when the job ends.
    with st.container():
        if not all(results.complete for results in found):
            aligner = analyses[0].word_steps.aligner
            hint = (
                f"The aligner {literal(aligner.model.label)} links the words. " if aligner else ""
            )
            hint += "It runs in the background."
            work = analyses[0] if len(analyses) == 1 else InTurn(analyses)
            offer(work, subject, "Measure shared structure", hint)
        warnings = analyses[0].word_steps.notes()
        warnings += [note for own in analyses for note in remembered(TreeStep.notes, own.trees)]
        if len({(own.word_steps.aligner, own.word_steps.own) for own in analyses}) > 1:
            warnings.append("These runs have different links, which can explain a difference.")
        show_warnings(list(dict.fromkeys(warnings)))
    return found if all(results.layers for results in found) else []


def show_pairs(results: SharedStructure, bar: DeltaGenerator) -> None:
    figures, layer = recalling(WordFigures, results), _controls(results, bar)
    pairs = figures.pairs(layer)
    pair = url.one_of("pair", pairs + [(b, a) for a, b in pairs])
    with st.container(border=True, gap="xsmall", key="verdict"):
        st.markdown(f"**{literal(recalled(results.finding, layer))}**")
        _coverage(results)

    left, right = st.columns(2)
    click = Click(
        CELL,
        f"shared-{'-'.join(pair)}",
        lambda cell: url.put(pair=(cell["row"], cell["column"])),
        "Click a cell for its sentences.",
    )
    show_figure(figures.heatmap(layer, pair), left, click)
    with right:
        rows = results.pair_sentences(*pair, layer).filter(pc.field("agreement").is_valid())
        sentences(
            rows[::-1],
            pair,
            lambda n: open_page("Trees", unit="word", sentence=n, show=pair, layer=layer),
            "its trees, whose agreement is beside it",
            first="alike",
            side=lambda row: (f"{row['agreement']:.2f}", f"{row['coverage']:.0%} linked"),
        )

    show_figure(figures.pair_curves(pair, layer))
    card = show_figure(figures.from_pivot(url.one_of("pivot", results.languages), layer))
    pivot_box(card.header_extras, results.languages, "With")
    if mantel := recalled(findings.mantel_finding, results, layer):
        st.caption(literal(mantel))
    st.caption(_OURS)
    show_notes(results.notes)


def show_parses(results: SharedStructure, bar: DeltaGenerator) -> None:
    names = {tag: language_name(tag) for tag in results.parsed}
    if not names:
        st.caption("None of these sentences has a linguist's parse.")
        return
    language = url.one_of("language", results.parsed)
    figures, layer = recalling(WordFigures, results), _controls(results, bar)
    with st.container(border=True, gap="xsmall", key="verdict"):
        st.markdown(f"**{literal(findings.gold_finding(results, layer))}**")
    left, right = st.columns(2)
    card = show_figure(figures.against_parses(language, layer), left)
    box = card.header_extras.selectbox
    url.choice(box, "Language", "language", names, label_visibility="collapsed", width=130)
    if card.button(
        "See the parses over the trees", type="tertiary", icon=":material/account_tree:"
    ):
        open_page("Trees", unit="word", parse=True, show=[language], layer=layer)
    show_figure(figures.by_relation(language, layer), right)


def show_two(both: Sequence[SharedStructure], bar: DeltaGenerator) -> None:
    first, second = both
    names = short_names(*(results.word_steps.trees.model.label for results in both))
    with bar:
        layer = layer_slider(first)
        downloads(
            {
                f"summary-{number}": (f"{literal(name)}: figures and intervals", results.summary)
                for number, (name, results) in enumerate(zip(names, both, strict=True), 1)
            }
        )
    layers = layer, matching_layers(len(first.layers), len(second.layers))[layer]
    with st.container(border=True, gap="xsmall", key="verdict"):
        for name, results, own in zip(names, both, layers, strict=True):
            st.markdown(f"**{literal(name)}.** {literal(results.finding(own))}")
        _coverage(first)
    figure = from_pivot(both, url.one_of("pivot", first.languages), layer)
    # Each panel's height includes its title and legend.
    card = show_figure(replace(figure, charts=[c.properties(height=520) for c in figure.charts]))
    pivot_box(card.header_extras, first.languages, "With")
    st.caption(f"Words and links do not depend on a model's tokenizer. {_OURS}")
    show_notes(first.notes)


def _controls(results: SharedStructure, bar: DeltaGenerator) -> int:
    """Returns the layer."""
    with bar:
        layer = layer_slider(results)
        downloads(
            {
                "counts": ("Every sentence and layer", results.rows),
                "summary": ("Figures and intervals", results.summary),
            },
            {"trees.conllu": ("This layer's trees", lambda: results.conllu(layer).encode())}
            | as_latex(lambda: word_tables(results, layer), "This layer's tables"),
        )
    return layer


def _coverage(results: SharedStructure) -> None:
    shares = results.summary("coverage")["value"].drop_null().to_pylist()
    if not shares:
        return
    ends = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    said = f"Only words that are linked to a translation count, which is {ends} of a pair's words."
    if results.notes:
        said += " :orange[For some pairs that is too few: see the notes below.]"
    st.caption(said)
