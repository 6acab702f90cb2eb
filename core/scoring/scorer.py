"""What every scorer does, and what can be said of one before it is loaded."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from .errors import ScorerError

if TYPE_CHECKING:
    from .ref import ScorerRef


@dataclass(frozen=True)
class Scores:
    values: list[float]  # one for each sentence
    statistics: list[list[float]]  # sacrebleu's counts for each sentence; empty lists for COMET


class Scorer(ABC):
    """A loaded metric. Several threads may share it."""

    def __init__(self, label: str, needs_references: bool) -> None:
        self._label = label
        self._needs_references = needs_references

    def score(
        self,
        language: str,
        sources: Sequence[str],
        outputs: Sequence[str],
        references: Sequence[str] | None,
    ) -> Scores:
        """Score `outputs`, which should translate `sources` into `language`.

        There is one reference for each output. A metric that needs none ignores them.
        """
        columns = {"source": sources, "output": outputs}
        if self._needs_references:
            if references is None:
                raise ScorerError(f"{self._label} needs a reference translation of each sentence.")
            columns["reference"] = references
        # sacrebleu scores a short or nested list without complaint, and often as perfect.
        for name, column in columns.items():
            if isinstance(column, str) or not all(isinstance(text, str) for text in column):
                raise ScorerError(f"{self._label} needs one {name}, a string, for each sentence.")
            if len(column) != len(outputs):
                raise ScorerError(f"There are {len(outputs)} outputs but {len(column)} {name}s.")
        if len(outputs) == 0:
            return Scores([], [])
        return self._score(
            language, list(sources), list(outputs), list(columns.get("reference", []))
        )

    @abstractmethod
    def _score(
        self, language: str, sources: list[str], outputs: list[str], references: list[str]
    ) -> Scores:
        """`references` is empty if the metric needs none."""


@dataclass(frozen=True)
class ScorerType(ABC):
    """An entry of the table of scorers."""

    digits: ClassVar[str]  # the format of its scores
    neural: ClassVar[bool]  # it runs a network, and so takes turns with the model on its device
    scores_outputs: ClassVar[bool] = True  # or else the model only reads the reference
    in_memory: ClassVar[bool] = False  # it is a user's function, which no other process can call
    name: str  # as a `ScorerRef` stores it
    label: str  # short, and without any path of this machine
    higher_is_better: bool = True
    needs_references: bool = True  # of a checkpoint outside the table, only `identify` can tell
    references: tuple[str, ...] = ()  # the works to cite for it, by their keys in references.bib

    @abstractmethod
    def identify(
        self, revision: str | None, memos: Path, comet_python: str | None
    ) -> dict[str, Any]:
        """The fields of its `ScorerRef`."""

    @abstractmethod
    def key(self, ref: "ScorerRef", language: str) -> list[str | None]:
        """All that can change a score, besides the texts and our own method."""

    @abstractmethod
    def signature(self, ref: "ScorerRef", language: str, corpus: bool, method: int) -> str: ...

    @abstractmethod
    def check(self, ref: "ScorerRef") -> None:
        """Raise if `load` is sure to fail, without loading any weights."""

    @abstractmethod
    def load(self, ref: "ScorerRef", device: str) -> Scorer: ...

    @abstractmethod
    def described(self, ref: "ScorerRef") -> str:
        """What it is, for a methods paragraph: words to follow "We scored it with"."""

    def warning(self, language: str) -> str | None:
        return None

    def corpus_score(self, language: str, statistics: Sequence[Sequence[float]]) -> float | None:
        """None if a corpus has no score other than the mean of its sentences'."""
        return None
