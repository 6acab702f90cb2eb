"""The work that a sweep lacks, in the order that keeps the model busy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import pyarrow as pa
import pyarrow.compute as pc

from ...engine.work import LARGEST_WINDOW, Stage, windows, within
from ...geometry.edits import Edit
from ...models.host import ModelHost
from ...store import Store, sweeps
from .output_units import InspectionUnit, ScoreUnit
from .translator import GenerationUnit, Translator, Wanted

if TYPE_CHECKING:
    from .step import TranslationStep

_OUTPUTS_PER_UNIT = 256
Counts = dict[int, dict[str, int]]  # what each sentence lacks, by the name of the stage


@dataclass(frozen=True)
class SweepPlan:
    step: "TranslationStep"
    store: Store
    host: ModelHost

    def stages(self) -> list[Stage]:
        """The axes; then translations, scores and inspections for one window after another."""
        step = self.step
        missing, repeats = self._missing(step.condition_rows), self._missing(step.repeat_rows)
        controls = self._missing(self._conditions(sized=True))
        untranslated = {sentence for sentence, lacks in missing.items() if lacks["translations"]}
        if untranslated:
            step.check_prompts(self.host, untranslated)
        elif sum(lacks["translations"] for lacks in repeats.values()) == len(step.sources):
            repeats = {}  # a whole sweep that was stored without any must not need its model
        sentences = sorted(missing)
        first = next(windows(sentences), [])
        earliest = min(untranslated, default=None)
        stages = step.axes.stages(step.axis_languages, self.store, self.host)
        # The first repeats come first, so that a sweep that is stopped goes on to the others.
        stages += self._repeat_stages(first, repeats)
        for window in windows(sentences):
            stages += self._sweep_stages(window, missing, controls, earliest in window)
        for window in windows(sentences[len(first) :], LARGEST_WINDOW):
            stages += self._repeat_stages(window, repeats)
        return [stage for stage in stages if stage.items]

    def _missing(self, conditions: pa.Table) -> Counts:
        if not len(conditions):
            return {}
        rows = sweeps.missing_counts(self.store, self.step.sources, conditions).to_pylist()
        return {row.pop("sentence"): row for row in rows}

    def _conditions(self, *, sized: bool) -> pa.Table:
        """The controls that are sized by their ablation, or else all the other conditions."""
        among = pc.field("edit").isin(pa.array(self.step.ablations, pa.string()))
        return self.step.condition_rows.filter(among if sized else ~among)

    def _sweep_stages(
        self, window: Sequence[int], missing: Counts, controls: Counts, waits_for_axes: bool
    ) -> list[Stage]:
        """Its controls wait for its ablations to be stored, as they take their norms from them."""
        sources, name = within(self.step.sources, window), "translations"
        later = _count(controls, window, name)
        sooner = _count(missing, window, name) - later
        ablations = partial(self._ablations, sources)
        return [
            Stage(name, sooner, sooner, ablations, independent=not waits_for_axes),
            Stage(name, later, later, partial(self._controls, sources)),
            *self._output_stages(window, self.step.condition_rows, missing),
        ]

    def _repeat_stages(self, window: Sequence[int], missing: Counts) -> list[Stage]:
        count = _count(missing, window, "translations")
        units = partial(self._repeats, within(self.step.sources, window))
        return [
            Stage("translations", count, count, units, independent=True),
            *self._output_stages(window, self.step.repeat_rows, missing),
        ]

    def _output_stages(
        self, window: Sequence[int], conditions: pa.Table, missing: Counts
    ) -> Iterator[Stage]:
        sources, scorer = within(self.step.sources, window), self.step.scorer
        neural = scorer is not None and scorer.type.neural
        for name, find, needs_host in (
            ("scores", self._scores, neural),
            ("inspections", self._inspections, False),
        ):
            count, units = _count(missing, window, name), partial(find, sources, conditions)
            yield Stage(name, count, count, units, background=True, needs_host=needs_host)

    @cached_property
    def _edits(self) -> dict[str, Edit | None]:
        return self.step.edits(self.store)

    @cached_property
    def _translator(self) -> Translator:
        """The scorer is checked first, so that nothing is generated that could not be scored."""
        if scorer := self.step.scorer:
            scorer.type.check(scorer)
        return self.step.translator

    def _wanted(self, sources: pa.Table, conditions: pa.Table) -> list[Wanted]:
        rows = sweeps.missing_generations(self.store, sources, conditions).to_pylist()
        return [Wanted(row["prompt"], row["target"], row["source"], row["edit"]) for row in rows]

    def _ablations(self, sources: pa.Table) -> Iterator[GenerationUnit]:
        """With the baselines and the unrelated control, which is another language's ablation."""
        wanted = self._wanted(sources, self._conditions(sized=False))
        edited = [row._replace(edit=self._edits[row.edit_key]) for row in wanted]
        return self._translator.units(edited, self.host)

    def _controls(self, sources: pa.Table) -> Iterator[GenerationUnit]:
        ablations, wanted = self.step.ablations, []
        rows = sweeps.layer_norms(self.store, sources, ablations.values()).to_pylist()
        norms = {(row["prompt"], row["edit"]): row["layer_norms"] for row in rows}
        for row in self._wanted(sources, self._conditions(sized=True)):
            edit = self._edits[row.edit_key]
            assert edit
            edit = replace(edit, norms=norms[row.prompt, ablations[row.edit_key]])
            if edit.random_seed is not None:
                # Each sentence draws its own direction, so that intervals cover the draw too.
                edit = replace(edit, random_seed=edit.random_seed ^ int(row.prompt, 16))
            wanted.append(row._replace(edit=edit))
        return self._translator.units(wanted, self.host)

    def _repeats(self, sources: pa.Table) -> Iterator[GenerationUnit]:
        wanted = self._wanted(sources, self.step.repeat_rows)
        # They are halved, or they could get the batches of a run that made only baselines.
        for half in (wanted[::2], wanted[1::2]):
            yield from self._translator.units(half, self.host)

    def _scores(self, sources: pa.Table, conditions: pa.Table) -> Iterator[ScoreUnit]:
        assert self.step.scorer
        for target, outputs in self._outputs_without("scoring", sources, conditions):
            yield ScoreUnit(outputs, self.step.scorer, target)

    def _inspections(self, sources: pa.Table, conditions: pa.Table) -> Iterator[InspectionUnit]:
        for target, outputs in self._outputs_without("inspection", sources, conditions):
            yield InspectionUnit(outputs, self.step.expected_languages(target))

    def _outputs_without(
        self, key: Literal["scoring", "inspection"], sources: pa.Table, conditions: pa.Table
    ) -> Iterator[tuple[str, pa.Table]]:
        outputs = sweeps.outputs_without(self.store, sources, conditions, key)
        for target in self.step.targets:
            rows = outputs.filter(pc.field("target") == target)
            for start in range(0, len(rows), _OUTPUTS_PER_UNIT):
                yield target, rows.slice(start, _OUTPUTS_PER_UNIT)


def _count(missing: Counts, window: Sequence[int], stage: str) -> int:
    return sum(missing[sentence][stage] for sentence in window if missing)
