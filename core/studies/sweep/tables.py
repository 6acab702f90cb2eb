"""A sweep's results as the geometry thesis's tables."""

import pyarrow as pa

from ...figures.figure import Sample
from ...figures.table import INTERVALS, Cell, Number, Row, Table, estimate
from ..translation.step import NONE
from .results import GROUPS, Sweep

_CONTROLS = {
    NONE: "the axis",
    "unrelated": "an unrelated axis",
    "random": "a random direction",
    "orthogonal": "the axis's part orthogonal to the target's axis",
}


def sweep_tables(sweep: Sweep, subject: str) -> list[Table]:
    """The geometry thesis's dose-response (5.4), and forward against reversed (5.5)."""
    digits, summary = f"+{sweep.digits}", sweep.summary()
    doses = [f"α = {alpha:g}" for alpha in sweep.alphas[1:]]
    curves = _by_series(summary, "target", "axis", "control")
    tables = [
        Table(
            "dose-response",
            f"Change in {sweep.scorer} with an axis removed: {subject}. A pair is target/axis. "
            + " ".join(
                [
                    INTERVALS,
                    f"{Sample.of(summary, sweep.complete)}.",
                    *sweep.poor_baselines.values(),
                ]
            ),
            ["Pair", "Removed", "Unedited", *doses],
            [
                [
                    f"{target}/{axis}",
                    _CONTROLS[control],
                    Number(f"{unedited['score']:{sweep.digits}}"),
                    *(estimate(row, "delta", digits) for row in rows),
                ]
                for (target, axis, control), (unedited, *rows) in curves.items()
            ],
            [sweep.signature],
            labels=2,
        )
    ]
    if len(against := sweep.against_controls()):
        tables.append(
            Table(
                "ablation-minus-controls",
                f"{sweep.scorer} under the ablation minus {sweep.scorer} under each control, "
                f"paired by sentence: {subject}. {INTERVALS} {Sample.of(against, sweep.complete)}.",
                ["Pair", "The control removes", *doses],
                [
                    [
                        f"{target}/{axis}",
                        _CONTROLS[control],
                        *(estimate(r, "difference", digits) for r in rows),
                    ]
                    for (target, axis, control), rows in _by_series(
                        against, "target", "axis", "control"
                    ).items()
                ],
                [sweep.signature],
                labels=2,
            )
        )
    lines: list[list[Cell]] = []
    asymmetries = {group: sweep.asymmetry(group) for group in GROUPS}
    for group, asymmetry in asymmetries.items():
        for (target, axis), rows in _by_series(asymmetry, "target", "axis").items():
            among = f"{group} (N = {rows[0]['sentences']})"
            for side, pair in ("forward", f"{target}/{axis}"), ("reversed", f"{axis}/{target}"):
                lines.append([among, pair, *(Number(f"{row[side]:{digits}}") for row in rows)])
            differences = [estimate(r, "difference", digits, r["p_holm"] < 0.05) for r in rows]
            lines.append([among, "difference", *differences])
    if lines:
        caption = (
            f"Change in {sweep.scorer}, forward and reversed: {subject}. {INTERVALS} A star marks "
            f"p < 0.05 in a paired sign-flip test, Holm-corrected over pairs. "
            f"{Sample.of(asymmetries['all'], sweep.complete)}."
        )
        header = ["Baselines", "Pair", *doses]
        tables.append(
            Table("forward-reversed", caption, header, lines, [sweep.signature], labels=2)
        )
    return tables


def _by_series(table: pa.Table, *columns: str) -> dict[tuple[str, ...], list[Row]]:
    series: dict[tuple[str, ...], list[Row]] = {}
    for row in table.to_pylist():
        series.setdefault(tuple(row[column] for column in columns), []).append(row)
    return series
