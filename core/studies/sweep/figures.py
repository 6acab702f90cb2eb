"""Figures of an ablation sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from ...charts import ablation as charts
from ...corpus import language_name
from ...figures.figure import Figure, Sample, resampled
from ...printing import percent
from ..translation.step import NONE, Pair, TranslationStep
from .results import COSINES, FLAGS, Sweep, has_cosines

_UNMATCHED = " This run's controls were not held to the ablation's norm."
_FEW_LANGUAGES = " This run chose among a short list of languages, and gave loops a language too."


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
        unrelated = self.step.unrelated.get(pair.name)
        return charts.control_names(pair.target, pair.axis, unrelated, self.step.matches_norms)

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
            f"{rows['score'][0].as_py():{results.digits}}. {resampled(rows)}.{self._unmatched}",
            self._sample(rows),
        )

    def against_controls(self, pair: Pair) -> Figure:
        name, title = self._name("ablation-minus-controls", pair), "Ablation minus each control"
        results = self.results
        if not len(rows := _of_pair(self._against_controls, pair)):
            return Figure(name, title, "This pair has no controls.")
        side = "below" if results.sign > 0 else "above"
        return Figure(
            name,
            title,
            f"Where an interval lies wholly {side} 0, the ablation harms more than that control.",
            [charts.control_differences(rows, pair.name, self.names(pair), results.scorer)],
            rows,
            f"{self._subject(pair)} Paired 95% intervals from a bootstrap over "
            f"{rows['resampled'][0]}.{self._unmatched}",
            self._sample(rows),
        )

    def cosines(self, pair: Pair) -> Figure:
        name, title = f"axis-cosines-{pair.target}-{pair.axis}", "Cosines between the axes"
        rows = _of_pair(self.results.axis_cosines(), pair)
        if not has_cosines(first := rows.to_pylist()[0]):
            return Figure(name, title, "This sweep made no other axis to compare with.")
        tags = {"ablated": pair.axis, "target": pair.target, "unrelated": first["unrelated"]}
        names = {
            column: "\n".join(f"{language_name(tags[r])} ({r})" for r in column.split("_"))
            for column in COSINES
            if first[column] is not None
        }
        return Figure(
            name,
            title,
            "If a cosine is near 1, removing either axis removes much of the other too.",
            [charts.cosine_grid(rows, names)],
            rows,
            "At each edited layer. Languages' axes share their contrast, so are somewhat alike.",
        )

    def output_languages(self, pair: Pair, control: str = NONE) -> Figure:
        languages = self.results.output_languages(self.group)
        return Figure(
            self._name(f"output-language-{control}", pair),
            "Output language",
            "A new colour is a slide into another language, which a score can miss.",
            [charts.language_shares(languages, pair.name, control)],
            _of_pair(languages, pair).filter(pc.field("control") == control),
            f"{self._subject(pair)} Removed: {self.names(pair)[control]}."
            + _FEW_LANGUAGES * (self.step.model.methods.outputs == 1),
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
            f"{self._among}Without their controls. {resampled(self.summary)}."
            + self._poor(self.step.targets),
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
            f"{self._among}A star: p < 0.05 in a paired sign-flip test, Holm-corrected."
            + self._poor(self.step.targets),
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
                f"({percent(row['monotonic_share'])})",
            }
            | {f.replace("_", " ").capitalize(): percent(at_top[row["control"]][f]) for f in FLAGS}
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

    @cached_property
    def _against_controls(self) -> pa.Table:
        return self.results.against_controls(self.group)

    @property
    def _unmatched(self) -> str:
        return _UNMATCHED * bool(self.step.ablations and not self.step.matches_norms)

    def _subject(self, pair: Pair) -> str:
        return f"{self._among}Into {language_name(pair.target)}.{self._poor([pair.target])}"

    def _poor(self, targets: Sequence[str]) -> str:
        """So that a figure that is saved by itself says so too."""
        names = [language_name(tag) for tag in targets if tag in self.results.poor_baselines]
        return f" The baseline is too poor to ablate for {', '.join(names)}." if names else ""

    def _name(self, kind: str, pair: Pair) -> str:
        return f"{kind}-{pair.target}-{pair.axis}-{self.group}"

    def _sample(self, rows: pa.Table) -> Sample:
        return Sample.of(rows, self.results.complete, len(self.step.corpus))


def _of_pair(rows: pa.Table, pair: Pair) -> pa.Table:
    if not len(rows):
        return rows
    return rows.filter((pc.field("target") == pair.target) & (pc.field("axis") == pair.axis))
