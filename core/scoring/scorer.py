"""What every scorer does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import ScorerError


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
