"""The studied model's own loss on the reference. A sweep measures it, and generates nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..methods import Methods
from .errors import ScorerError
from .scorer import Scorer, ScorerType

if TYPE_CHECKING:
    from .ref import ScorerRef


class Loss(ScorerType):
    """Its revision is the version of our method, which is in the key of each reading too."""

    digits = ".3f"
    neural = False
    scores_outputs = False

    def identify(
        self, revision: str | None, memos: Path, comet_python: str | None
    ) -> dict[str, Any]:
        if revision:
            raise ScorerError("The loss has no revisions: it is that of the model under study.")
        return {"name": self.name, "revision": str(Methods.readings), "needs_references": True}

    def key(self, ref: "ScorerRef", language: str) -> list[str | None]:
        return [self.name, ref.revision]

    def signature(self, ref: "ScorerRef", language: str, corpus: bool, method: int) -> str:
        return f"loss|nats-per-token|method:{ref.revision}"

    def described(self, ref: "ScorerRef") -> str:
        return "the reference's mean loss per token in nats, its end token included"

    def check(self, ref: "ScorerRef") -> None:
        """It needs nothing but the model under study."""

    def load(self, ref: "ScorerRef", device: str) -> Scorer:
        raise ScorerError("The loss cannot score a translation. Only a sweep can measure it.")
