"""The versions of our methods, and of the tools whose answers we store.

They are part of every result's key. A run keeps those that it was made with, so it opens with the
rows it had after a method is corrected or a tool is upgraded.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version


@cache
def _detector() -> str:
    return f"py3langid-{version('py3langid')}"


@cache
def _sacrebleu() -> str:
    return version("sacrebleu")


def _segmenter() -> str:
    from icu4py import icu_version

    return f"icu-{icu_version}"


@dataclass(frozen=True)
class Methods:
    """Raise a number when a fix changes its results, and say why in `CORRECTIONS`.

    Under an earlier number, a key must come out as it did then.
    """

    trees: int = 2
    distances: int = 1
    controls: int = 2
    means: int = 1
    losses: int = 1
    states: int = 2
    geometry: int = 1
    generation: int = 2
    edits: int = 2
    outputs: int = 2
    readings: int = 1
    words: int = 1
    links: int = 1
    alignment: int = 1
    scores: int = 1
    intervals: int = 2  # of geometry
    detector: str = field(default_factory=_detector)
    sacrebleu: str = field(default_factory=_sacrebleu)
    segmenter: str = field(default_factory=_segmenter)
    # What a stored run's prompts called its languages, by tag.
    names: Mapping[str, str] = field(default_factory=dict, compare=False)

    def changed_since(self, names: Iterable[str]) -> list[str]:
        """Those of `names` whose version is another today."""
        today = Methods()
        return [name for name in names if getattr(self, name) != getattr(today, name)]


_READING = (
    "Text such as </s> in a sentence is no longer taken for a control token, and adapters, "
    "translation models and some rare architectures are now read correctly."
)
# What the latest version of each method has corrected, for the runs of earlier ones.
CORRECTIONS = {
    "trees": _READING,
    "states": _READING,
    "generation": "Only a model's answer is now scored, without its reasoning or what follows.",
    "edits": "The random and orthogonal controls now remove the same norm as the ablation.",
    "intervals": "Intervals now allow for the choice of the axis sentences too.",
    "outputs": "An output can now be in any language that the detector knows, or be a loop.",
}
