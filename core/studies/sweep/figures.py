"""Figures of an ablation sweep."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from ...charts import ablation as charts
from ...corpus import language_name
from ...figures.figure import Figure, Sample, resampled
from ..translation.step import NONE, Pair, TranslationStep
from .results import FLAGS, Sweep


@dataclass(frozen=True, eq=False)
class SweepFigures:
    """Over the sentences of one `group`."""

    results: Sweep
    step: TranslationStep
    group: str = "all"

    @cached_property
    def summary(self) -> pa.Table:
        return self.results.summary(self.group)

    def own(self, pair: Pair) -> pa.Table:
        """One pair's rows of the summary."""
        return _of_pair(self.summary, pair)

    def names(self, pair: Pair) -> dict[str, str]:
        """What each control removes."""
        return charts.control_names(pair.target, pair.axis, self.step.unrelated.get(pair.name))

    def doses(self, pair: Pair, point: tuple[str, float] = (NONE, -1)) -> Figure:
        rows, results = self.own(pair), self.results
        falls = "falls below" if results.sign > 0 else "rises above"
        repeated, drawn = results.repeated_baseline(self.group), rows
        if len(repeated) and len(repeated := repeated.filter(pc.field("target") == pair.target)):
            band = repeated.append_column("control", pa.array(["repeated baseline"]))
            drawn = pa.concat_tables([rows, band], promote_options="permissive")
        names = self.names(pair)
        return Figure(
            self._name("dose-response", pair),
            f"Dose-response at layers {', '.join(map(str, pair.layers))}",
            f"The axis matters where its curve {falls} 0 and its controls."
            + " The grey band is rounding alone." * bool(len(repeated)),
            [charts.dose_curves(self.summary, pair.name, names, results.scorer, point, repeated)],
            drawn,
            f"{self._subject(pair)} The unedited score is "
            f"{rows['score'][0].as_py():{results.digits}}. {resampled(rows)}.",
            self._sample(rows),
        )

    def output_languages(self, pair: Pair, control: str = NONE) -> Figure:
        languages = self.results.output_languages(self.group)
        return Figure(
            self._name(f"output-language-{control}", pair),
            "Output language",
            "A new colour is a slide into another language, which a score can miss.",
            [charts.language_shares(languages, pair.name, control)],
            _of_pair(languages, pair).filter(pc.field("control") == control),
            f"{self._subject(pair)} Removed: {self.names(pair)[control]}.",
            self._sample(self.own(pair)),
        )

    def damage(self, pair: Pair) -> Figure:
        return Figure(
            self._name("damage-by-norm", pair),
            "Damage against norm removed",
            "If the curves coincide, the edit's size does the harm, not its direction.",
            [charts.damage_by_norm(self.summary, pair.name, self.names(pair), self.results.scorer)],
            self.own(pair),
            self._subject(pair),
            self._sample(self.own(pair)),
        )

    def all_pairs(self) -> Figure:
        return Figure(
            f"all-pairs-{self.group}",
            "All pairs",
            "The further a curve leaves 0, the more its target leans on that axis.",
            [charts.pair_curves(self.summary, self.results.scorer)],
            self.summary.filter(pc.field("control") == NONE),
            f"{self._among}Without their controls. {resampled(self.summary)}.",
            self._sample(self.summary),
        )

    def asymmetry(self) -> Figure:
        name, title, results = f"asymmetry-{self.group}", "Forward and reversed", self.results
        if not len(rows := results.asymmetry(self.group)):
            return Figure(name, title, "No pair has its reverse here.")
        return Figure(
            name,
            title,
            "Red is harm. In a row of differences, red means that forward harms more.",
            [charts.asymmetry_grid(rows, results.scorer, results.digits, results.sign)],
            rows,
            f"{self._among}A star: p < 0.05 in a paired sign-flip test, Holm-corrected.",
            self._sample(rows),
        )

    def trends(self, pair: Pair) -> tuple[list[dict[str, str]], str]:
        """A table of each control's slope and flags, and its caption."""
        digits, top = f"+{self.results.digits}", self.results.alphas[-1]
        at_top = {row["control"]: row for row in self.own(pair).to_pylist() if row["alpha"] == top}
        rows = [
            {
                "Removed": self.names(pair)[row["control"]],
                "Slope": f"{row['slope']:{digits}}",
                "95% interval": f"{row['low']:{digits}} to {row['high']:{digits}}"
                if row["low"] is not None
                else "",
                "Monotonic": f"{'yes' if row['monotonic'] else 'no'} "
                f"({row['monotonic_share']:.0%})",
            }
            | {f.replace("_", " ").capitalize(): f"{at_top[row['control']][f]:.0%}" for f in FLAGS}
            for row in _of_pair(self.results.trends(self.group), pair).to_pylist()
        ]
        return rows, (
            "The slope is the change per unit of alpha. Monotonic: each dose harms more than the "
            f"one before (and in what share of resamples). Flags are shares of outputs at alpha "
            f"{top:g}."
        )

    @property
    def _among(self) -> str:
        return "" if self.group == "all" else f"{self.group.capitalize()} baselines only. "

    def _subject(self, pair: Pair) -> str:
        return f"{self._among}Into {language_name(pair.target)}."

    def _name(self, kind: str, pair: Pair) -> str:
        return f"{kind}-{pair.target}-{pair.axis}-{self.group}"

    def _sample(self, rows: pa.Table) -> Sample:
        return Sample.of(rows, self.results.complete, len(self.step.corpus))


def _of_pair(rows: pa.Table, pair: Pair) -> pa.Table:
    if not len(rows):
        return rows
    return rows.filter((pc.field("target") == pair.target) & (pc.field("axis") == pair.axis))
