"""Charts of a sweep (geometry thesis, 5.4 and 5.5), from the tables of `Sweep`."""

from collections.abc import Mapping

import altair as alt
import pandas as pd
import pyarrow as pa

from ..corpus import language_name
from .marks import banded_lines, coloured, frame, ink_on, rule, shaped, signed_colour
from .palette import CHOSEN, language_colours, series_colours

POINT = "point"  # the name of the curves' selection
_CONTROL_COLOURS = {"unrelated": "#aa4499", "random": "#8c8c8c", "orthogonal": "#009988"}
_ABLATION = "#d55e00"


def control_names(target: str, axis: str, unrelated: str | None) -> dict[str, str]:
    name = language_name(axis)
    return {
        "none": f"{name} axis",
        "unrelated": f"Unrelated: {language_name(unrelated)} axis" if unrelated else "Unrelated",
        "random": "Random direction, same norm",
        "orthogonal": f"{name} axis less {language_name(target)}",
    }


def dose_curves(
    summary: pa.Table,
    pair: str,
    names: Mapping[str, str],
    scorer: str,
    chosen: tuple[str, float],
    repeated: pa.Table | None = None,
) -> alt.LayerChart:
    """One pair's change by dose, with its controls. Its points can be clicked.

    `repeated`, from `Sweep.repeated_baseline`, is drawn as a band across all doses.
    """
    rows, colour = _with_controls(summary, pair, names)
    x = _dose_axis(rows)
    *lines, points = banded_lines(
        rows, x, "delta", f"Change in {scorer}", colour, zero=True, point_size=110
    )
    click = alt.selection_point(POINT, fields=["control", "alpha"], toggle=False, clear=False)
    ring = alt.Chart(rows[(rows["control"] == chosen[0]) & (rows["alpha"] == chosen[1])])
    ring = ring.mark_point(size=330, color=CHOSEN, strokeWidth=2.5, opacity=1, aria=False)
    layers = [*_rounding_band(repeated, pair), rule(y=0), *lines, ring.encode(x, y="delta:Q")]
    clickable = points.mark_point(size=110, filled=True, cursor="pointer").add_params(click)
    return alt.LayerChart(layer=[*layers, clickable], height=470)


def pair_curves(summary: pa.Table, scorer: str) -> alt.LayerChart:
    """Every pair's change by dose, without controls."""
    rows = _paired(summary).query("control == 'none'")
    rows = rows.assign(series=rows["pair"])
    colour = coloured(series_colours(rows["series"].unique()))
    lines = banded_lines(rows, _dose_axis(rows), "delta", f"Change in {scorer}", colour, zero=True)
    return alt.LayerChart(layer=[rule(y=0), *lines], height=340)


def damage_by_norm(
    summary: pa.Table, pair: str, names: Mapping[str, str], scorer: str
) -> alt.LayerChart:
    rows, colour = _with_controls(summary, pair, names)
    x = alt.X(
        "share_removed:Q", title="Norm removed, as a share of the state's", axis={"format": "%"}
    )
    base = alt.Chart(rows).encode(x, alt.Y("delta:Q", title=f"Change in {scorer}"), colour)
    points = base.mark_point(size=70, filled=True, opacity=1).encode(
        shaped(colour),
        tooltip=[
            alt.Tooltip("series:N", title="Curve"),
            alt.Tooltip("alpha:Q", title="Dose"),
            alt.Tooltip("delta:Q", title="Change", format=".3f"),
            alt.Tooltip("norm_removed:Q", title="Norm removed", format=".4g"),
            alt.Tooltip("share_removed:Q", title="Share", format=".2%"),
        ],
    )
    ranges = base.mark_rule(opacity=0.35).encode(y="low:Q", y2="high:Q")
    lines = base.mark_line(strokeWidth=1.5).encode(order="alpha:Q")
    return alt.LayerChart(layer=[rule(y=0), ranges, lines, points], height=360)


def language_shares(languages: pa.Table, pair: str, control: str) -> alt.Chart:
    rows = _paired(languages)
    rows = rows[(rows["pair"] == pair) & (rows["control"] == control)]
    target = pair.partition("/")[0]
    tags = sorted({*rows["output_language"]}, key=lambda tag: (tag != target, tag != "en", tag))
    names = {tag: "No text" if tag == "und" else language_name(tag) for tag in tags}
    colours = {names[tag]: colour for tag, colour in language_colours(tags).items()}
    found = rows["output_language"]
    bars = alt.Chart(rows.assign(series=found.map(names), place=found.map(tags.index)), height=360)
    return bars.mark_bar().encode(
        alt.X("alpha:O", title="Dose (alpha)", axis=alt.Axis(labelAngle=0)),
        alt.Y("share:Q", title="Share of outputs", axis=alt.Axis(format="%"), stack="normalize"),
        coloured(colours, orient="bottom", columns=4),
        order="place:Q",
        tooltip=[
            alt.Tooltip("series:N", title="Language"),
            alt.Tooltip("outputs:Q", title="Outputs"),
            alt.Tooltip("share:Q", title="Share", format=".0%"),
        ],
    )


def asymmetry_grid(asymmetry: pa.Table, scorer: str, digits: str, sign: int) -> alt.LayerChart:
    """Forward, reversed and their difference at each dose. `sign` is 1 if higher is better."""
    cells = []
    for row in asymmetry.to_pylist():
        pair, reverse = f"{row['target']}/{row['axis']}", f"{row['axis']}/{row['target']}"
        names = {"forward": pair, "reversed": reverse, "difference": f"{pair} − {reverse}"}
        for column, name in names.items():
            star = "*" if column == "difference" and row["p_holm"] < 0.05 else ""
            label = f"{row[column]:+{digits}}{star}"
            shown = {key: row[key] for key in ("alpha", "low", "high", "p_holm", "sentences")}
            cells.append(shown | {"row": name, "value": row[column], "label": label})
    rows = pd.DataFrame(cells).astype({"low": float, "high": float})
    # Colours span at least twice the intervals' width, so that noise stays pale.
    reach = float(pd.concat([rows["value"].abs(), 2 * (rows["high"] - rows["low"])]).max()) or 1.0
    axis = {"domain": False, "ticks": False, "labelFlush": False}
    grid = alt.Chart(rows).encode(
        alt.X("alpha:O", title="Dose (alpha)", axis=axis | {"orient": "top", "labelAngle": 0}),
        alt.Y("row:N", title=None, sort=None, axis=axis),
    )
    squares = grid.mark_rect(cornerRadius=2).encode(
        signed_colour("value", reach, reverse=sign < 0),
        tooltip=[
            alt.Tooltip("value:Q", title=f"Change in {scorer}", format=".3f"),
            alt.Tooltip("low:Q", title="Difference, 95% from", format=".3f"),
            alt.Tooltip("high:Q", title="Difference, 95% to", format=".3f"),
            alt.Tooltip("p_holm:Q", title="p (Holm)", format=".4f"),
            alt.Tooltip("sentences:Q", title="N"),
        ],
    )
    labels = grid.mark_text(fontSize=13).encode(text="label:N", color=ink_on("value", reach))
    return alt.LayerChart(layer=[squares, labels], height=70 + 40 * rows["row"].nunique())


def _rounding_band(repeated: pa.Table | None, pair: str) -> list[alt.Chart]:
    if not repeated:
        return []
    rows = frame(repeated)
    if not len(rows := rows[rows["target"] == pair.partition("/")[0]]):
        return []
    [row] = rows.to_dict("records")
    low, high = (row["delta"] if pd.isna(row[end]) else row[end] for end in ("low", "high"))
    label = f"Repeated baseline: {row['changed']:.0%} of outputs change"
    band = alt.Chart(rows.assign(low=low, high=high, label=label))
    area = band.mark_rect(color="gray", opacity=0.22).encode(
        y="low:Q",
        y2="high:Q",
        tooltip=[
            alt.Tooltip("delta:Q", title="Change with no edit", format=".3f"),
            alt.Tooltip("low:Q", title="95% from", format=".3f"),
            alt.Tooltip("high:Q", title="95% to", format=".3f"),
            alt.Tooltip("sentences:Q", title="N"),
        ],
    )
    text = band.mark_text(align="left", baseline="bottom", x=6, dy=-4, color="gray", fontSize=12)
    return [area, text.encode(y="high:Q", text="label:N")]


def _paired(table: pa.Table) -> pd.DataFrame:
    rows = frame(table)
    return rows.assign(pair=rows["target"] + "/" + rows["axis"])


def _with_controls(
    summary: pa.Table, pair: str, names: Mapping[str, str]
) -> tuple[pd.DataFrame, alt.Color]:
    rows = _paired(summary)
    rows = rows[rows["pair"] == pair]
    colours = {names[c]: _CONTROL_COLOURS.get(c, _ABLATION) for c in rows["control"].unique()}
    colour = coloured(colours, orient="bottom", columns=2)
    # Reversed, so that the ablation is drawn over its controls and takes the clicks.
    return rows.assign(series=rows["control"].map(names))[::-1], colour


def _dose_axis(rows: pd.DataFrame) -> alt.X:
    axis = alt.Axis(values=sorted(rows["alpha"].unique().tolist()), format="~g", grid=False)
    return alt.X(
        "alpha:Q", title="Dose (alpha)", axis=axis, scale=alt.Scale(nice=False, padding=14)
    )
