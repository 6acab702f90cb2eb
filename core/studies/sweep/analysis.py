"""A sweep, after the geometry that selects its layers where they were not given."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ...engine.work import Step
from ...errors import GlottoscopeError
from ...geometry.projections import family_pairs
from ...keys import content_key
from ...models.host import ModelHost
from ...scoring import ScorerRef
from ...store import Store
from ...store.claims import Claim, claim, output_claims
from ...store.metrics import with_generations
from ...store.schema import TREES
from ..analysis import Sources
from ..geometry.measurement import Measurement, measurable, own_families, thesis_families
from ..translation.analysis import TRANSLATING, AxisAnalysis, translation_claims
from ..translation.setup import Setup, decided_style, style_notes
from ..translation.step import NONE, REPEAT, TranslationStep
from .demonstration import edited_tree_key
from .edited_trees import FirstEditedTrees
from .pairs import chosen_pairs, is_apertus, needed_languages, unrelated_to
from .printout import printout
from .results import GROUPS, Sweep
from .settings import SweepSettings

if TYPE_CHECKING:
    from ...figures.blocks import Block
    from ...figures.figure import Figure
    from ...figures.table import Table


class SweepAnalysis(AxisAnalysis[SweepSettings, Sweep]):
    """`draft` is the sweep, with no layers where they are still to be selected."""

    scorer: ScorerRef

    def __init__(self, settings: SweepSettings, sources: Sources) -> None:
        super().__init__(settings, setup := Setup.of(settings, sources, needed_languages(settings)))
        pairs = tuple(chosen_pairs(settings, setup))
        targets = list(dict.fromkeys(pair.target for pair in pairs))
        controls = tuple(c for c in settings.choices("controls") if c in settings.controls)
        unrelated = {
            p.name: unrelated_to(p, settings, setup) for p in pairs if "unrelated" in controls
        }
        self.draft = TranslationStep(
            setup.translator(targets),
            setup.axes,
            setup.sentences(targets),
            pairs,
            None,
            tuple(sorted(set(filter(None, settings.alphas)))),
            controls,
            unrelated,
            settings.positions == "generated",
            settings.seed,
            repeats=True,
        )
        for language in self.draft.axis_languages:
            setup.axes.key(language)
        self.scorer = setup.scorer(targets, sources)
        self.draft = replace(self.draft, scorer=self.scorer)
        tags = [tag for family in self._families.values() for pair in family for tag in pair]
        languages = tuple(filter(setup.axes.is_language, dict.fromkeys(tags)))
        self._selection = Measurement(setup, languages, mapped=False) if tags else None
        self._selecting = self._selection and self._selection.key

    @cached_property
    def key(self) -> str:
        rule = [self.settings.threshold, self.settings.select_by, list(self._families.items())]
        return content_key(self.draft.key, self._selecting and [self._selecting, rule])

    @property
    def reading(self) -> object:
        return self.settings.split

    @property
    def used_languages(self) -> tuple[Collection[str], Collection[str]]:
        read = [*self.draft.targets, *(self._selection.languages if self._selection else ())]
        return read, [*read, *self.draft.axis_languages]

    @property
    def methods_used(self) -> Sequence[str]:
        return ["states", "edits", *TRANSLATING]

    @property
    def translations(self) -> int:
        """How many the sweep takes, if none is stored or shared between pairs."""
        return len(self.draft.corpus) * len(self.draft.conditions)

    def check(self, store: Store, host: ModelHost) -> None:
        """A sentence that is too long is refused before the geometry."""
        super().check(store, host)
        if self.step(store) is None:
            self.draft.check_prompts(host, set(self.draft.corpus.sentences))

    def steps(self, store: Store) -> Iterator[Step]:
        if self._selection:
            yield from self._selection.steps(store)
        if step := self.step(store):
            yield step
            if self.settings.edited_trees:
                yield FirstEditedTrees(step, self.settings.edited_trees)

    def step(self, store: Store) -> TranslationStep | None:
        """The sweep, once its layers are known."""
        if self._selection is None:
            return self.draft
        geometry = self._selection.read(store)
        if geometry is None or not geometry.complete:
            return None
        pairs = []
        for pair in self.draft.pairs:
            if family := self._families.get(pair.name):
                selected = {"/".join(member): geometry.select(*member)[0] for member in family}
                layers = set.intersection(*map(set, selected.values()))
                if not layers:
                    each = "; ".join(f"{name}: {found}" for name, found in selected.items())
                    raise GlottoscopeError(
                        f"No layer is selected for {pair.name}, as these pairs share none "
                        f"({each}). Give the layers to edit with --layers."
                    )
                pair = pair._replace(layers=tuple(sorted(layers)))
            pairs.append(pair)
        return replace(self.draft, pairs=tuple(pairs))

    def later(self, store: Store) -> str:
        if (step := self.step(store)) is None:
            return f"up to {self.translations:,} translations at the layers that this selects"
        waiting = self.settings.edited_trees and not Sweep.read(step, store).complete
        return "the edited trees" if waiting else ""

    def decided(self) -> dict[str, Any]:
        return super().decided() | decided_style(self.draft.translator)

    def claims(self, store: Store) -> Iterable[Claim]:
        yield from super().claims(store)
        if self._selection:
            yield from self._selection.claims(store)
        if (step := self.step(store)) is None:
            return
        yield from translation_claims(step, store)
        if len(step.repeat_rows):  # as in its plan, a sweep that has none needs none
            started = with_generations(store, step.sources, REPEAT)["uncut"].drop_null()
            yield from output_claims(store, step.sources, step.repeat_rows, len(started) > 0)
        # The demo stores a sentence's edited trees when it is shown.
        edits = step.condition_rows.filter(pc.field("control") == NONE).select(["target", "edit"])
        baselines = with_generations(store, step.sources.select(["target", "prompt"]), NONE)
        rows, methods = baselines.drop_null().join(edits, "target").to_pylist(), self.model.methods
        keys = (edited_tree_key(row["prompt"], row["uncut"], row["edit"], methods) for row in rows)
        yield claim(TREES, keys, needed=False)

    def signature(self, store: Store) -> str:
        step = self.step(store)
        return step.signature if step else self.early_signature()

    def results(self, store: Store) -> Sweep | None:
        step = self.step(store)
        found = step and Sweep.read(step, store, self.settings.split)
        return found if found and found.sentences else None

    def notes(self) -> list[str]:
        corpus, settings = self.draft.corpus, self.settings
        notes = corpus.notes() if self.scorer.needs_references else list(corpus.remarks)
        notes += [*style_notes(self.draft.translator), *self.draft.notes()]
        if settings.presets and not settings.layers and not is_apertus(self.setup):
            notes.append("The presets' layers are those of Apertus-8B, so they are not used here.")
        if self._selection:
            states = "own translations" if self._selection.generated else "states for the corpus"
            notes.append(f"Layers are selected by the thesis's rule, from the model's {states}.")
        return list(dict.fromkeys(notes))

    def warnings(self, results: Sweep, store: Store) -> list[str]:
        unknown = self.draft.axes.unknown_notes(self.draft.axis_languages, store)
        return [*results.poor_baselines.values(), *unknown]

    def printout(self, results: Sweep) -> str:
        return printout(results)

    def outputs(self, results: Sweep) -> Mapping[str, Callable[[], pa.Table | bytes]]:
        def summary() -> pa.Table:
            tables = [table for group in GROUPS if len(table := results.summary(group))]
            return pa.concat_tables(tables, promote_options="permissive")

        return {"out": results.rows, "summary": summary}

    def blocks(self, results: Sweep, store: Store, sentences: int) -> Iterable["Block"]:
        from .report import blocks

        step = self.step(store)
        return blocks(results, step, sentences) if step else ()

    def tables(self, results: Sweep) -> list["Table"]:
        from .tables import sweep_tables

        return sweep_tables(results, self.subject)

    def headline(self, page: str, store: Store) -> "Figure | None":
        from .figures import SweepFigures

        results, step = self.results(store), self.step(store)
        if results and step and len((figures := SweepFigures(results, step)).own(step.pairs[0])):
            pair = step.pairs[0]
            poor = " Its baseline is too poor to ablate." * (pair.target in results.poor_baselines)
            return replace(figures.doses(pair), about=f"Pair {pair.name}.{poor}")
        return None

    @cached_property
    def _families(self) -> dict[str, list[tuple[str, str]]]:
        """For each pair without layers, the pairs whose common layers it gets.

        Those are its family's or, outside any family, itself and its reverse.
        """
        known = own_families(self.setup) or thesis_families(measurable(self.setup))
        found: dict[str, list[tuple[str, str]]] = {}
        axes = self.setup.axes
        for pair in self.draft.pairs:
            if not pair.layers:
                both = sorted({(pair.target, pair.axis), (pair.axis, pair.target)})
                own = [(a, b) for a, b in both if axes.is_language(a) and axes.has_axis(b)]
                related = (f for f in known if len({pair.target, pair.axis} & {*f}) == 2)
                found[pair.name] = next(map(family_pairs, related), own)
        return found
