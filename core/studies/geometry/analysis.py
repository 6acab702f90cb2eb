"""From a user's geometry settings to its steps: translations if it needs them, then geometry."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from ...corpus import language_name
from ...corpus.holdout import ENGLISH
from ...engine.work import Step
from ...errors import CorpusError, GlottoscopeError
from ...geometry.probes import FOLDS, MIN_PER_CLASS
from ...geometry.projections import FAMILIES, THRESHOLD
from ...keys import content_key
from ...scoring import ScorerRef
from ...store import Store
from ..translation.setup import AUTO, Settings, Setup
from ..translation.step import Pair, TranslationStep
from ..values import check_choice
from .step import GeometryStep

if TYPE_CHECKING:
    import pandas as pd

    from .results import Geometry

STATE_SOURCES = (AUTO, "corpus", "generated")
SELECTION_MEASURES = ("magnitude", "cosine")


@dataclass(frozen=True, kw_only=True)
class SelectionSettings(Settings):
    """What layer selection depends on."""

    families: Sequence[str | Sequence[str]] = ()
    states: str = AUTO
    threshold: float = THRESHOLD
    select_by: str = "magnitude"

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.families, str):
            object.__setattr__(self, "families", [self.families])
        self._listed("families", lambda names: names if isinstance(names, str) else tuple(names))
        object.__setattr__(self, "threshold", float(self.threshold))
        check_choice("source of states", self.states, STATE_SOURCES)
        check_choice("measure to select by", self.select_by, SELECTION_MEASURES)
        if not math.isfinite(self.threshold):
            raise GlottoscopeError("The threshold must be a number of standard deviations.")

    def needed_languages(self) -> list[str]:
        families = (f.split(",") if isinstance(f, str) else f for f in self.families)
        return [*super().needed_languages(), *chain(*families)]


@dataclass(frozen=True, kw_only=True)
class GeometrySettings(SelectionSettings):
    languages: Sequence[str] = ()
    probes: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._listed("languages")

    def needed_languages(self) -> list[str]:
        usual = () if self.languages or self.families else chain(*FAMILIES)
        return [*super().needed_languages(), *self.languages, *usual]


def reading_of(values: Mapping[str, Any]) -> SelectionSettings:
    """Of a run's settings, those that can change its tables and leave its work the same."""
    names = ("families", "threshold", "select_by", "split")
    return SelectionSettings(**{name: values[name] for name in names if name in values})


def own_families(setup: Setup, settings: SelectionSettings) -> list[tuple[str, ...]]:
    families = []
    for names in settings.families:
        listed = names.split(",") if isinstance(names, str) else names
        family = tuple(dict.fromkeys(setup.language(name) for name in listed if name.strip()))
        if len(family) < 2:
            raise GlottoscopeError(
                f"A family has two or more languages, as in es,ca,gl: {names!r}."
            )
        for language in family:
            setup.axes.refuse_english(language)
        families.append(family)
    return families


def thesis_families(languages: Sequence[str]) -> list[tuple[str, ...]]:
    """The thesis's two families, as far as they are among `languages`."""
    families = (tuple(tag for tag in family if tag in languages) for family in FAMILIES)
    return [family for family in families if len(family) > 1]


def measurable(setup: Setup, settings: SelectionSettings) -> list[str]:
    """The languages that have an axis, and either corpus text or no need of it."""
    tags = map(setup.language, setup.axes.corpus.languages)
    present = [tag for tag in tags if setup.axes.can_make(tag)]
    in_corpus = [tag for tag in present if tag in setup.whole.languages]
    return in_corpus if in_corpus and settings.states != "generated" else present


@dataclass(frozen=True)
class GeometryAnalysis:
    """`scorer` is for probes. A request that is not `listed` only selects layers for a sweep."""

    setup: Setup
    settings: GeometrySettings
    scorer: ScorerRef | None = None
    listed: bool = True

    @cached_property
    def key(self) -> str:
        first = self._translations or self._over_corpus
        return content_key(first.key, self.languages, self._over_corpus.axis_keys, self._origin)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        setup, settings = self.setup, self.settings
        in_families = [tag for family in own_families(setup, settings) for tag in family]
        chosen = [*map(setup.language, settings.languages), *in_families]
        if not chosen:
            possible = measurable(setup, settings)
            usual = [tag for family in thesis_families(possible) for tag in family]
            everything = [tag for tag in setup.whole.languages if setup.language(tag) != ENGLISH]
            chosen = [ENGLISH, *(usual or possible or everything)]
        if set(chosen) == {ENGLISH}:
            raise GlottoscopeError("Choose a language besides English, which has no axis.")
        return tuple(dict.fromkeys(chosen))

    @property
    def families(self) -> list[tuple[str, ...]]:
        return own_families(self.setup, self.settings) or thesis_families(self.languages)

    @property
    def generated(self) -> bool:
        """Whether the model's own translations are measured, in place of the corpus's."""
        settings, setup = self.settings, self.setup
        lacking = [tag for tag in self._others if not any(setup.evaluated.texts.get(tag, ()))]
        if settings.states != "corpus":
            return settings.states == "generated" or settings.probes or bool(lacking)
        if settings.probes:
            raise GlottoscopeError(
                "Probes judge the model's own translations: use --states generated."
            )
        if lacking:
            raise CorpusError(
                f"{setup.whole.name} has no text in {', '.join(map(language_name, lacking))}. "
                f"With --states generated the model's own translations are measured."
            )
        return False

    def steps(self, store: Store) -> Iterator[Step]:
        if self._translations:
            yield self._translations
        if prepared := self._prepared(store):
            yield prepared[0]

    def read(self, store: Store) -> "Geometry | None":
        """The results so far, or None while the translations are not all there."""
        from .results import Geometry

        prepared = self._prepared(store)
        return prepared and Geometry.read(*prepared, store, self.families, self.settings)

    def notes(self) -> list[str]:
        """What can be said before any work."""
        notes = self.setup.axes.notes(self._others)
        if not self._translations:
            return list(dict.fromkeys([*self._over_corpus.corpus.notes(), *notes]))
        scorer = self._translations.scorer
        warnings = [scorer.warning(tag) for tag in self._others] if scorer else []
        generated = "The states are those of the model's own translations from English."
        notes = [*self.setup.evaluated.remarks, generated, *notes, *filter(None, warnings)]
        return list(dict.fromkeys(notes))

    @property
    def _others(self) -> list[str]:
        return [tag for tag in self.languages if tag != ENGLISH]

    @property
    def _origin(self) -> dict[str, object]:
        step = self._translations
        if step is None:
            return {"states": "corpus"}
        origin = {"states": "generated", **step.translator.fields()}
        if step.scorer:
            probes = f"{FOLDS}-fold,{self.settings.split},seed={self.settings.seed}"
            origin |= {"probes": probes, "scorer": step.scorer_signature}
        return origin

    @cached_property
    def _translations(self) -> TranslationStep | None:
        setup, targets = self.setup, self._others
        for language in targets:
            setup.axes.sentences(language)
        if not self.generated:
            return None
        translator = setup.translator(targets)
        scorer = self.scorer if self.settings.probes else None
        if scorer:
            setup.check_references(scorer, targets)
            least = MIN_PER_CLASS * (3 if self.settings.split == "thirds" else 2)
            if len(setup.evaluated) < least:
                raise CorpusError(
                    f"There are too few sentences for probes: {len(setup.evaluated)}, and "
                    f"{FOLDS} folds of good and bad ones take at least {least}."
                )
        pairs = tuple(Pair(target, target) for target in targets)
        return TranslationStep(translator, setup.axes, setup.sentences(targets), pairs, scorer)

    @cached_property
    def _over_corpus(self) -> GeometryStep:
        listing = self.setup.listed(self.scorer) | {"languages": self.languages}
        return GeometryStep(
            self.setup.axes,
            self.setup.sentences(self.languages),
            self.languages,
            seed=self.settings.seed,
            mapped=self.listed,
            origin=self._origin,
            settings=listing if self.listed else None,
        )

    def _prepared(self, store: Store) -> tuple[GeometryStep, list[str]] | None:
        """The geometry step, and notes on what the translations left out of it."""
        step = self._over_corpus
        if self._translations is None:
            return step, []
        from ..translation.results import Translations

        translations = Translations.read(self._translations, store, self.settings.split)
        if not translations.complete:
            return None
        texts, labels, notes = dict(step.corpus.texts), {}, []
        for language, rows in translations.frame.groupby("target"):
            name = language_name(language)
            outputs = dict(
                zip(rows["sentence"], rows["output"].mask(rows["empty"], ""), strict=True)
            )
            texts[language] = tuple(outputs.get(n) or None for n in step.corpus.sentences)
            if lacking := texts[language].count(None):
                notes.append(
                    f"Left out of {name}, with an empty translation or no reference: {lacking:,} "
                    f"of {len(step.corpus):,} sentences."
                )
            if self.settings.probes:
                found = _labels(rows)
                good, bad = sum(found.values()), len(found) - sum(found.values())
                if min(good, bad) >= MIN_PER_CLASS:
                    labels[language] = found
                else:
                    notes.append(
                        f"No probe for {name}: it has {good} good and {bad} bad translations, and "
                        f"needs {MIN_PER_CLASS} of each. Equal scores fall in one class."
                    )
        ordered = {tag: labels[tag] for tag in self.languages if tag in labels}
        step = replace(step, corpus=replace(step.corpus, texts=texts), labels=ordered)
        if not any(item.language != ENGLISH for item in step.items):
            raise GlottoscopeError(
                "All of the model's translations are empty, so none has a state."
            )
        return step, notes


def _labels(rows: "pd.DataFrame") -> Mapping[int, bool]:
    """A repeated source counts once, or it could be in a training fold and a test fold."""
    rows = rows[rows["group"].notna() & ~rows["empty"]].drop_duplicates("source")
    return dict(zip(rows["sentence"].tolist(), (rows["group"] == "good").tolist(), strict=True))
