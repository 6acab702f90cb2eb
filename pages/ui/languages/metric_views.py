"""Token counts, perplexity, similarity, translation and typology, for one model or two."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.corpus import language_name
from glottoscope.core.engine.work import InTurn
from glottoscope.core.figures.figure import short_names
from glottoscope.core.models import prompts
from glottoscope.core.read_only import is_read_only
from glottoscope.core.structure.sentence_trees import matching_layers
from glottoscope.core.studies.compare.results import Comparison
from glottoscope.core.studies.compare.step import ComparisonStep
from glottoscope.core.studies.metrics import figures
from glottoscope.core.studies.metrics.analysis import MetricsAnalysis
from glottoscope.core.studies.metrics.results import Metrics
from glottoscope.core.studies.metrics.settings import KIND_OF, KINDS, LABELS, MetricsSettings
from glottoscope.core.studies.metrics.tables import metric_tables

from ..settings import form
from ..settings.choice import Choice
from ..settings.opened_run import OpenedRun
from ..shell import url
from ..shell.engine import store
from ..shell.frame import open_page
from ..shell.progress import offer
from ..shell.text import literal, show_notes, show_warnings
from ..widgets.figures import as_latex, downloads, layer_slider, pivot_box, sample_size, show_figure
from ..widgets.sentence_list import Entry, sentence_list

_QUICK = [kind for kind in KINDS if kind != "translation"]
_BY_LAYER = KINDS["similarity"] + KINDS["alignment"]
_OPTIONAL = {
    "perplexity": ("Perplexity", "It needs a model with its output head."),
    "translation": ("Translation into English", "For BLEU, chrF and TER. It takes much longer."),
}


def measured(
    choice: Choice, roles: Sequence[str], subject: str, bar: DeltaGenerator
) -> list[Metrics]:
    """What is stored for the model of each of `roles`, below an offer to measure the rest."""
    analyses = choice.stored(MetricsSettings, roles) if isinstance(choice, OpenedRun) else []
    if not analyses and is_read_only():
        st.info("No other metrics are stored for this run.", icon=":material/lock:")
        return []
    analyses = analyses or asked_for(choice, roles, bar)
    found = [Metrics.read(analysis, store()) for analysis in analyses]
    with st.container():
        if not all(metrics.complete for metrics in found):
            hint = "One pass for each sentence gives its trees, perplexity and mean states."
            offer(InTurn(analyses), subject, "Measure the other metrics", hint)
        show_warnings([note for analysis in analyses for note in analysis.trees.notes(store())])
    show_notes([note for analysis in analyses for note in analysis.style_notes])
    return found


def asked_for(choice: Choice, roles: Sequence[str], bar: DeltaGenerator) -> list[MetricsAnalysis]:
    facts, named = choice.sources.facts(choice.model), url.names("metrics", _QUICK)
    kinds = [kind for kind in KINDS if kind in named or kind not in _OPTIONAL]
    with bar.popover("Measure", icon=":material/tune:"):
        for kind, (label, about) in _OPTIONAL.items():
            changes = partial(_switched, kind)
            url.bound(st.toggle, label, f"with-{kind}", kind in kinds, changes=changes, help=about)
        values = form.controls(MetricsSettings, columns=2) | {"metrics": kinds}
        ours = prompts.INTO_ENGLISH_PROMPTS
        values["prompt"] = form.prompt_box(MetricsSettings, choice.model, facts, ours)
    form.say_what_runs(MetricsSettings, values | {"metrics": None if kinds == _QUICK else kinds})
    return [choice.build(MetricsSettings, model=choice.values[role], **values) for role in roles]


def _switched(kind: str, on: bool) -> dict[str, object]:
    others = {*url.names("metrics", _QUICK)} - {kind}
    return {"metrics": sorted(others | {kind} if on else others)}


def controls(metrics: Metrics, comparison: Comparison, bar: DeltaGenerator) -> tuple[str, int]:
    """The pivot language and the layer."""
    with bar:
        chosen = pivot_box(st, metrics.languages), layer_slider(comparison)
        downloads(_tables(metrics), _latex({metrics.structure.model.label: metrics}))
    return chosen


def show_one(metrics: Metrics, comparison: Comparison, bar: DeltaGenerator) -> None:
    pivot, layer = controls(metrics, comparison, bar)
    _table(metrics, "By language")
    for metric, place in zip(_BY_LAYER, [*st.columns(2), *st.columns(2)], strict=True):
        if metric in metrics.names:  # a stored run may have asked for less than this page does
            show_figure(figures.similarity(metric, [metrics], pivot, [layer]), place)
    _typology(metrics)
    _sentences(metrics, pivot, layer)


def show_two(both: Sequence[Metrics], step: ComparisonStep, bar: DeltaGenerator) -> None:
    names = short_names(*(own.model.label for own in step.structures))
    first, second = (metrics.comparison for metrics in both)
    for name, metrics in zip(names, both, strict=True):
        _table(metrics, literal(name))
    with bar:
        if first and second:
            pivot, layer = pivot_box(st, first.languages), layer_slider(first)
        downloads(
            {
                f"{file}-{number}": (f"{literal(name)}: {label.lower()}", rows)
                for number, (name, metrics) in enumerate(zip(names, both, strict=True), 1)
                for file, (label, rows) in _tables(metrics).items()
            },
            _latex(dict(zip(names, both, strict=True))),
        )
    if first and second:
        layers = [layer, matching_layers(len(first.layers), len(second.layers))[layer]]
        for metric in _BY_LAYER:
            if all(metric in metrics.names for metrics in both):
                show_figure(figures.similarity(metric, both, pivot, layers, names))


def show_without_trees(metrics: Metrics, bar: DeltaGenerator) -> None:
    """For one language, or for only translation or typology, which have no tree distances."""
    with bar:
        downloads(_tables(metrics), _latex({metrics.structure.model.label: metrics}))
    _table(metrics, "By language")
    _typology(metrics)


def _typology(metrics: Metrics) -> None:
    if "syntactic" in metrics.names:
        show_figure(figures.typology(metrics))


def _tables(metrics: Metrics) -> dict[str, tuple[str, Any]]:
    return {
        "metrics": ("Every sentence", metrics.rows),
        "summary": ("Figures and intervals", metrics.summary),
    }


def _latex(models: dict[str, Metrics]) -> dict[str, tuple[str, Any]]:
    corpus = next(iter(models.values())).structure.corpus
    return as_latex(lambda: metric_tables(models, corpus.name))


def _table(metrics: Metrics, title: str) -> None:
    """The paper's Tables 2, 3, 6 and 7."""
    names = [m for m in metrics.names if KIND_OF[m] not in ("similarity", "alignment", "typology")]
    if not names:
        return
    summaries = {name: metrics.summary(name) for name in names}
    columns = {
        LABELS[name][0]: {row["language"]: _cell(row) for row in rows.to_pylist()}
        for name, rows in summaries.items()
    }
    table = pd.DataFrame(columns, metrics.languages, dtype=object).fillna("–")
    table.index = pd.Index([literal(language_name(tag)) for tag in table.index], name="Language")
    caption = "Means ± standard deviations."
    caption += " Corpus scores, with 95% intervals." * ("bleu" in names)
    if len(sized := pa.concat_tables(summaries.values()).select(["sentences"]).drop_null()):
        caption += f" {sample_size(sized, metrics.complete, metrics.wanted)}."
    with st.card(title, caption=caption):
        st.table(table, border="horizontal")
        reasons = {KIND_OF[m]: why for m, why in metrics.unavailable.items() if m in names}
        for kind, reason in reasons.items():
            st.caption(literal(f"No {kind}: {reason}"))


def _cell(row: dict[str, Any]) -> str:
    if row["value"] is None:
        return ":gray[not available]"
    digits = LABELS[row["metric"]][1]
    if KIND_OF[row["metric"]] == "translation":
        more = "" if row["low"] is None else f"({row['low']:.1f} to {row['high']:.1f})"
    else:
        more = "" if row["sd"] is None else f"± {row['sd']:{digits}}"
        more += f" (median {row['median']:{digits}})" if row["metric"] == "perplexity" else ""
    return f"{row['value']:{digits}}" + (f"&ensp;:gray[{more}]" if more else "")


def _sentences(metrics: Metrics, pivot: str, layer: int) -> None:
    usable = [m for m in metrics.names if metrics.has_sentences(m)]
    if not usable:
        return
    with (card := st.card("Sentences", caption="The highest first. Click one for its trees.")):
        hidden: dict[str, Any] = {"label_visibility": "collapsed", "width": 190}
        box = card.header_extras.selectbox
        metric = url.choice(box, "Metric", "metric", {m: LABELS[m][0] for m in usable}, **hidden)
        other = {"similarity": pivot, "alignment": pivot, "translation": "en"}.get(KIND_OF[metric])
        names = {tag: language_name(tag) for tag in metrics.languages if tag != other}
        language = url.choice(box, "Language", "language", names, **hidden)

        def entry(row: dict[str, Any]) -> Entry:
            lines = [(row["language_a"], row["text_a"])]
            lines += [(row["language_b"], row["text_b"])] if "text_b" in row else []
            lines += [("model", row["output"])] if "output" in row else []
            figure = format(row["value"], ".0f" if metric == "tokens" else LABELS[metric][1])
            return {"figure": figure, "detail": f"No. {row['sentence']}", "lines": lines}

        rows = metrics.sentences(metric, language, other, layer)
        clicked = sentence_list(rows, entry, key=f"behind-{metric}-{language}", height=420)
    if clicked is not None:
        shown = [tag for tag in (other, language) if tag in metrics.languages]
        open_page("Trees", unit="token", sentence=clicked, show=shown, layer=layer)
