"""The work that a sweep lacks, in the order that keeps the model busy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import pyarrow as pa
import pyarrow.compute as pc

from ...engine.work import LARGEST_WINDOW, Stage, Unit, windows, within
from ...geometry.edits import Edit
from ...models.host import ModelHost
from ...store import Store, sweeps
from .output_units import InspectionUnit, ScoreUnit
from .translator import GenerationUnit, Wanted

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
        step, stages = self.step, []
        missing, repeats = self._missing(step.condition_rows), self._missing(step.repeat_rows)
        untranslated = {sentence for sentence, lacks in missing.items() if lacks["translations"]}
        if untranslated:
            step.check_prompts(self.host, untranslated)
            stages += step.axes.stages(step.axis_languages, self.store, self.host)
        elif sum(lacks["translations"] for lacks in repeats.values()) == len(step.sources):
            repeats = {}  # a whole sweep that was stored without any must not need its model
        # So the first repeats come first: a sweep that is stopped then goes on to the others.
        sentences = sorted(missing)
        first = next(windows(sentences), [])
        work = self._window(first, step.repeat_rows, repeats)
        for window in windows(sentences):
            work += self._window(window, step.condition_rows, missing)
        for window in windows(sentences[len(first) :], LARGEST_WINDOW):
            work += self._window(window, step.repeat_rows, repeats)
        for index in [index for index, stage in enumerate(work) if stage.independent][:1]:
            work[index] = replace(work[index], independent=False)  # it waits for the axes
        return stages + work

    def _missing(self, conditions: pa.Table) -> Counts:
        if not len(conditions):
            return {}
        rows = sweeps.missing_counts(self.store, self.step.sources, conditions).to_pylist()
        return {row.pop("sentence"): row for row in rows}

    def _window(self, window: Sequence[int], conditions: pa.Table, missing: Counts) -> list[Stage]:
        sources, scorer = within(self.step.sources, window), self.step.scorer
        neural = scorer is not None and scorer.type.neural
        steps: dict[str, tuple[Callable[..., Iterator[Unit]], dict[str, bool]]] = {
            "translations": (self._generations, {"independent": True}),
            "scores": (self._scores, {"background": True, "needs_host": neural}),
            "inspections": (self._inspections, {"background": True}),
        }
        return [
            Stage(name, count, count, partial(units, sources, conditions), **timing)
            for name, (units, timing) in steps.items()
            if (count := sum(missing[sentence][name] for sentence in window if missing))
        ]

    @cached_property
    def _edits(self) -> dict[str, Edit | None]:
        return self.step.edits(self.store)

    def _generations(self, sources: pa.Table, conditions: pa.Table) -> Iterator[GenerationUnit]:
        rows = sweeps.missing_generations(self.store, sources, conditions).to_pylist()
        repeating = conditions is self.step.repeat_rows
        wanted = [
            Wanted(prompt, target, source, edit, None if repeating else self._edit(edit, prompt))
            for prompt, edit, target, source in (row.values() for row in rows)
        ]
        # Repeats are halved, or they could get the batches of a run that made only baselines.
        for part in (wanted[::2], wanted[1::2]) if repeating else (wanted,):
            yield from self.step.translator.units(part, self.host)

    def _edit(self, key: str, prompt: str) -> Edit | None:
        """Each sentence draws its own random direction, so that intervals cover the draw too."""
        edit = self._edits[key]
        if edit is None or edit.random_seed is None:
            return edit
        return replace(edit, random_seed=edit.random_seed ^ int(prompt, 16))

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
