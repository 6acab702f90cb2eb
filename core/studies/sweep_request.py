"""From a user's sweep settings to its study. Everything that can be refused is refused here."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..corpus import language_name
from ..errors import GlottoscopeError
from ..geometry.axes import second_half
from ..scoring import ScorerRef
from ..store import Store
from .axes import MIN_AXIS_SENTENCES
from .setup import Settings, Setup, check_choice
from .sweep import CONTROLS, Pair, SweepStudy
from .work import Study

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
class SweepSettings(Settings):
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
        check_choice("positions", self.positions, POSITIONS)
        for preset in self.presets:
            check_choice("preset", preset, list(PRESETS))
        for control in self.controls:
            check_choice("control", control, CONTROLS)
        if not self.pairs and not self.presets:
            raise GlottoscopeError("Choose pairs, such as gl/es, or a preset.")
        if not any(self.alphas) or not all(math.isfinite(a) and a >= 0 for a in self.alphas):
            raise GlottoscopeError("Doses are numbers from 0 up, and one must be above 0.")


@dataclass(frozen=True)
class SweepRequest:
    setup: Setup
    settings: SweepSettings
    scorer: ScorerRef

    @property
    def key(self) -> str:
        return self.draft.key

    def studies(self, store: Store) -> Iterator[Study]:
        yield self.draft

    def study(self, store: Store) -> SweepStudy | None:
        """The sweep, once its layers are known."""
        return self.draft

    def notes(self) -> list[str]:
        corpus = self.draft.corpus
        notes = corpus.notes() if self.scorer.needs_references else list(corpus.remarks)
        notes += self.draft.notes()
        if self.settings.presets and not self.settings.layers and not self._is_apertus:
            notes.append("The presets' layers are those of Apertus-8B, so they are not used here.")
        return notes

    @cached_property
    def draft(self) -> SweepStudy:
        setup, settings = self.setup, self.settings
        default = tuple(second_half(setup.facts.blocks))
        pairs = tuple(pair._replace(layers=pair.layers or default) for pair in self._pairs())
        targets = list(dict.fromkeys(pair.target for pair in pairs))
        controls = tuple(name for name in CONTROLS if name in settings.controls)
        study = SweepStudy(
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
        for language in study.axis_languages:
            setup.axes.sentences(language)
        setup.check_references(self.scorer, targets)
        return study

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
            enough = len(self.setup.axes.translations(language)) >= MIN_AXIS_SENTENCES
            if enough and language not in (pair.target, pair.axis):
                return language
        raise GlottoscopeError(
            f"The axis sentences have no language that we know to be unrelated to {pair.name}. "
            f"Name one with --unrelated, or leave that control out."
        )
