"""The Ablation page's figures, and the way from each point down to its sentences."""

from typing import Any

import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.charts import ablation as charts
from core.studies.dose_response import FLAGS, Sweep
from core.studies.sweep import NONE, Pair, SweepStudy

from . import url
from .figures import clickable, downloads, resampled, sample_size
from .sentence_list import Entry, sentence_list
from .sweep_form import pair_box
from .text import literal

_GROUPS = {"all": "All", "good": "Good baselines", "bad": "Bad baselines"}


def show(results: Sweep, study: SweepStudy, controls: DeltaGenerator) -> None:
    done = set(results.frame["target"] + "/" + results.frame["axis"])
    pair = pair_box(controls, study, done)
    group = url.segments(controls, "Sentences", "group", _GROUPS)
    with controls:
        downloads(
            {
                "sweep": ("Every sentence and dose", results.rows),
                "summary": ("Means and intervals", lambda: results.summary(group)),
                "trends": ("Slopes", lambda: results.trends(group)),
                "asymmetry": ("Forward minus reversed", lambda: results.asymmetry(group)),
            }
        )
    summary = results.summary(group)
    own = [row for row in summary.to_pylist() if (row["target"], row["axis"]) == pair[:2]]
    if not own:
        st.caption("No sentence is in this group: the baselines all have the same score.")
        return
    if group != "all":
        st.caption(
            ":material/warning: The groups are chosen by baseline score, so some of their "
            "difference is regression to the mean: any change tends to lower the good and raise "
            "the bad. Compare with the random control."
        )
    count = sample_size(pa.Table.from_pylist(own), results.complete, len(study.corpus))
    names = charts.control_names(pair.target, pair.axis, study.unrelated.get(pair.name))
    points = [(row["control"], row["alpha"]) for row in own if row["alpha"]]
    control, alpha = point = url.one_of("point", points, (NONE, results.alphas[-1]))
    baseline = f"The unedited score is {own[0]['score']:{results.digits}}"

    repeated = results.repeated_baseline(group)
    left, right = st.columns(2)
    caption = f"{baseline}. {resampled(summary)}. {count}. Click a point for its sentences."
    with left.card(f"Dose-response at layers {', '.join(map(str, pair.layers))}", caption=caption):
        clickable(
            charts.dose_curves(summary, pair.name, names, results.scorer, point, repeated),
            charts.POINT,
            f"doses-{pair.name}-{control}-{alpha}",
            lambda mark: url.put(point=(mark["control"], float(mark["alpha"]))),
        )
    caption = "The most harmed first." + " Click one for the demo." * (control == NONE)
    with right.card(literal(f"{names[control]}, alpha {alpha:g}"), caption=caption):
        clicked = sentence_list(
            results.point_sentences(pair.name, control, alpha, group),
            lambda row: _entry(row, results.digits),
            key=f"outputs-{pair.name}-{control}-{alpha}-{group}",
            height=490,
            clickable=control == NONE,
        )
        if clicked is not None:
            url.put(view="demo", source="corpus", sentence=clicked, alpha=alpha)
            st.rerun()

    left, right = st.columns(2)
    caption = f"{literal(names[control])}. A score alone can miss a slide into another language."
    with left.card("Output language", caption=caption):
        st.altair_chart(charts.language_shares(results.output_languages(group), pair.name, control))
    caption = "If the curves coincide, the size of the edit explains the damage, not its direction."
    with right.card("Damage against norm removed", caption=caption):
        st.altair_chart(charts.damage_by_norm(summary, pair.name, names, results.scorer))
    _trends(results, pair, group, names, own)
    if len(study.pairs) > 1:
        _all_pairs(results, summary, group)


def _entry(row: dict[str, Any], digits: str) -> Entry:
    flags = [flag.replace("_", " ") for flag in FLAGS if row[flag]]
    return {
        "figure": f"{row['delta']:+{digits}}",
        "detail": "\n".join(
            [f"No. {row['sentence']}", f"in {row['output_language'] or '?'}", *flags]
        ),
        "lines": [("source", row["source"]), ("before", row["baseline"]), ("after", row["output"])],
    }


def _trends(
    results: Sweep, pair: Pair, group: str, names: dict[str, str], own: list[dict[str, Any]]
) -> None:
    digits, top = f"+{results.digits}", results.alphas[-1]
    at_top = {row["control"]: row for row in own if row["alpha"] == top}
    rows = [
        {
            "Removed": names[row["control"]],
            "Slope": f"{row['slope']:{digits}}",
            "95% interval": f"{row['low']:{digits}} to {row['high']:{digits}}"
            if row["low"] is not None
            else "",
            "Monotonic": f"{'yes' if row['monotonic'] else 'no'} ({row['monotonic_share']:.0%})",
            **{f.replace("_", " ").capitalize(): f"{at_top[row['control']][f]:.0%}" for f in FLAGS},
        }
        for row in results.trends(group).to_pylist()
        if (row["target"], row["axis"]) == pair[:2]
    ]
    caption = (
        "The slope is the change per unit of alpha. Monotonic: each dose harms more than the one "
        f"before (and in what share of resamples). Flags are shares of outputs at alpha {top:g}."
    )
    with st.card("Trends and flags", caption=caption):
        st.dataframe(rows, hide_index=True)


def _all_pairs(results: Sweep, summary: pa.Table, group: str) -> None:
    left, right = st.columns(2)
    with left.card("All pairs", caption=f"Without their controls. {resampled(summary)}."):
        st.altair_chart(charts.pair_curves(summary, results.scorer))
    caption = "A star marks p < 0.05 in a paired sign-flip test, corrected for the number of pairs."
    with right.card("Forward and reversed", caption=caption):
        if len(asymmetry := results.asymmetry(group)):
            grid = charts.asymmetry_grid(asymmetry, results.scorer, results.digits, results.sign)
            st.altair_chart(grid)
        else:
            st.caption("No pair has its reverse here. Turn on *Add each pair's reverse*, above.")
