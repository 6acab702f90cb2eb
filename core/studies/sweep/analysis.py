"""From a user's sweep settings to its step. Everything that can be refused is refused here."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...corpus import language_name
from ...corpus.languages import find_language
from ...engine.work import Rows, Stage, Step
from ...errors import GlottoscopeError
from ...geometry.projections import FAMILIES, family_pairs
from ...keys import content_key
from ...models.host import ModelHost
from ...scoring import ScorerRef
from ...store import Store
from ..geometry.analysis import (
    GeometryAnalysis,
    GeometrySettings,
    SelectionSettings,
    measurable,
    own_families,
    thesis_families,
)
from ..translation.setup import Setup
from ..translation.step import CONTROLS, Pair, TranslationStep
from ..values import check_choice, whole_number

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5)
POSITIONS = ("all", "generated")
# The thesis's pairs, with the layers that it selected for Apertus-8B. Each runs both ways.
_ROMANCE, _GERMANIC = (25, 27), (27, 28, 31)
PRESETS = {
    "romance": (Pair("gl", "es", _ROMANCE), Pair("ca", "es", _ROMANCE)),
    "germanic": (
        Pair("af", "nl", _GERMANIC),
        Pair("af", "de", _GERMANIC),
        Pair("nl", "de", _GERMANIC),
    ),
    "null-pairs": (Pair("gl", "ca", _ROMANCE), Pair("af", "es", _GERMANIC)),
}
# Unrelated to one another and to the thesis's families. Latin script first, as some tokenizers
# have no other.
_UNRELATED = ("id", "ja", "zh", "tr", "fi", "ko", "vi", "sw")


@dataclass(frozen=True, kw_only=True)
class SweepSettings(SelectionSettings):
    pairs: Sequence[str] = ()
    presets: Sequence[str] = ()
    reverse: bool = False
    alphas: Sequence[float] = ALPHAS
    layers: Sequence[int] = ()
    controls: Sequence[str] = ()
    unrelated: str | None = None
    positions: str = "all"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("pairs", "presets", "controls"):
            self._listed(name)
        self._listed("alphas", float)
        self._listed("layers", whole_number)
        check_choice("positions", self.positions, POSITIONS)
        for preset in self.presets:
            check_choice("preset", preset, list(PRESETS))
        for control in self.controls:
            check_choice("control", control, CONTROLS)
        if not self.pairs and not self.presets:
            raise GlottoscopeError("Choose pairs, such as gl/es, or a preset.")
        if not any(self.alphas) or not all(math.isfinite(a) and a >= 0 for a in self.alphas):
            raise GlottoscopeError("Doses are numbers from 0 up, and one must be above 0.")

    def needed_languages(self) -> list[str]:
        pairs = [name.split("/") for name in self.pairs]
        pairs += [[pair.target, pair.axis] for name in self.presets for pair in PRESETS[name]]
        needed = super().needed_languages()
        for pair in pairs:
            needed += pair
            if not self.layers and not self.families:  # its family selects its layers
                for family in FAMILIES:
                    if len({find_language(name, family) for name in pair} - {None}) == 2:
                        needed += family
            if "unrelated" in self.controls:
                own = [find_language(name, _UNRELATED) for name in pair]
                needed.append(self.unrelated or next(t for t in _UNRELATED if t not in own))
        return needed


@dataclass(frozen=True)
class _PromptCheck:
    """A step with no work, so that a sentence that is too long is refused before the geometry."""

    sweep: TranslationStep

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        self.sweep.check_prompts(host, set(self.sweep.corpus.sentences))
        return []

    def record(self) -> Rows:
        return {}


@dataclass(frozen=True)
class SweepAnalysis:
    """A sweep, after the geometry that selects its layers where they were not given."""

    setup: Setup
    settings: SweepSettings
    scorer: ScorerRef

    @cached_property
    def key(self) -> str:
        rule = [self.settings.threshold, self.settings.select_by, list(self._families.items())]
        return content_key(self._draft.key, self._selection and [self._selection.key, rule])

    def steps(self, store: Store) -> Iterator[Step]:
        if self._selection:
            if self.step(store) is None:
                yield _PromptCheck(self._draft)
            yield from self._selection.steps(store)
        if step := self.step(store):
            yield step

    def step(self, store: Store) -> TranslationStep | None:
        """The sweep, once its layers are known."""
        if self._selection is None:
            return self._draft
        geometry = self._selection.read(store)
        if geometry is None or not geometry.complete:
            return None
        pairs = []
        for pair in self._draft.pairs:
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
        return replace(self._draft, pairs=tuple(pairs))

    @property
    def languages(self) -> list[str]:
        """Those whose evaluated sentences it may read."""
        return [*self._draft.targets, *(self._selection.languages if self._selection else ())]

    @property
    def translations(self) -> int:
        """How many the sweep takes, if none is stored or shared between pairs."""
        return len(self._draft.corpus) * len(self._draft.conditions)

    def notes(self) -> list[str]:
        corpus = self._draft.corpus
        notes = corpus.notes() if self.scorer.needs_references else list(corpus.remarks)
        notes = list(dict.fromkeys([*notes, *self._draft.notes()]))
        if self.settings.presets and not self.settings.layers and not self._is_apertus:
            notes.append("The presets' layers are those of Apertus-8B, so they are not used here.")
        if self._selection:
            states = "own translations" if self._selection.generated else "states for the corpus"
            notes.append(f"Layers are selected by the thesis's rule, from the model's {states}.")
        return notes

    @cached_property
    def _draft(self) -> TranslationStep:
        """The sweep, with no layers where they are still to be selected."""
        setup, settings, pairs = self.setup, self.settings, tuple(self._pairs())
        targets = list(dict.fromkeys(pair.target for pair in pairs))
        controls = tuple(name for name in CONTROLS if name in settings.controls)
        step = TranslationStep(
            setup.translator(targets),
            setup.axes,
            setup.sentences(targets),
            pairs,
            self.scorer,
            tuple(sorted({float(alpha) for alpha in settings.alphas if alpha})),
            controls,
            {p.name: self._unrelated(p) for p in pairs} if "unrelated" in controls else {},
            settings.positions == "generated",
            settings.seed,
            setup.listed(self.scorer),
        )
        for language in step.axis_languages:
            setup.axes.sentences(language)
        setup.check_references(self.scorer, targets)
        return step

    @cached_property
    def _families(self) -> dict[str, list[tuple[str, str]]]:
        """For each pair without layers, the pairs whose common layers it gets.

        Those are its family's or, outside any family, itself and its reverse.
        """
        setup, settings = self.setup, self.settings
        known = own_families(setup, settings) or thesis_families(measurable(setup, settings))
        found: dict[str, list[tuple[str, str]]] = {}
        for pair in self._draft.pairs:
            if not pair.layers:
                own = sorted({(pair.target, pair.axis), (pair.axis, pair.target)})
                related = (f for f in known if len({pair.target, pair.axis} & {*f}) == 2)
                found[pair.name] = next(map(family_pairs, related), own)
        return found

    @cached_property
    def _selection(self) -> GeometryAnalysis | None:
        tags = [tag for family in self._families.values() for pair in family for tag in pair]
        if not tags:
            return None
        shared = self.settings.values_of(SelectionSettings)
        settings = GeometrySettings(languages=list(dict.fromkeys(tags)), **shared)
        return GeometryAnalysis(self.setup, replace(settings, families=()), listed=False)

    @property
    def _is_apertus(self) -> bool:
        return bool(re.match("(?i)(.*/)?apertus-8b", self.setup.model.label))

    def _pairs(self) -> list[Pair]:
        """Each pair once, with no layers where neither the user nor a preset gave them."""
        settings, blocks = self.settings, self.setup.facts.blocks
        wanted = [(self._parsed(name), settings.reverse) for name in settings.pairs]
        wanted += [(pair, True) for name in settings.presets for pair in PRESETS[name]]
        pairs: dict[str, Pair] = {}
        for (target, axis, own), both_ways in wanted:
            layers = tuple(sorted(set(settings.layers or (own if self._is_apertus else ()))))
            if outside := [layer for layer in layers if not 0 <= layer <= blocks]:
                raise GlottoscopeError(
                    f"There is no layer {outside[0]}: {self.setup.model.label} has layers 0 to "
                    f"{blocks}."
                )
            for pair in [Pair(target, axis, layers), Pair(axis, target, layers)][: 1 + both_ways]:
                if pair.name not in pairs or not pairs[pair.name].layers:
                    pairs[pair.name] = pair
        for pair in pairs.values():
            self.setup.axes.refuse_english(pair.axis)
        return list(pairs.values())

    def _parsed(self, name: str) -> Pair:
        parts = name.split("/")
        if len(parts) != 2 or not all(map(str.strip, parts)):
            raise GlottoscopeError(f"A pair is written target/axis, as in gl/es, not {name!r}.")
        target, axis = map(self.setup.language, parts)
        return Pair(target, axis)

    def _unrelated(self, pair: Pair) -> str:
        if self.settings.unrelated:
            language = self.setup.language(self.settings.unrelated)
            if language in (pair.target, pair.axis):
                raise GlottoscopeError(
                    f"{language_name(language)} is not unrelated to {pair.name}: it is part of it."
                )
            return language
        for language in _UNRELATED:
            if self.setup.axes.can_make(language) and language not in (pair.target, pair.axis):
                return language
        raise GlottoscopeError(
            f"The axis sentences have no language that we know to be unrelated to {pair.name}. "
            f"Name one with --unrelated, or leave that control out."
        )
