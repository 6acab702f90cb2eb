"""From a scorer's identity to the scorer."""

from importlib.metadata import version

from .comet_process import CometProcess
from .errors import ScorerError
from .files import fetch_checkpoint
from .lexical import LexicalScorer
from .ref import ScorerRef
from .scorer import Scorer


def load_scorer(ref: ScorerRef, device: str) -> Scorer:
    """Load `ref` on a device that is present, downloading its weights if need be."""
    if ref.is_lexical:
        if (installed := version("sacrebleu")) != ref.revision:
            raise ScorerError(f"sacrebleu is at {installed}, not {ref.revision}. Run again.")
        return LexicalScorer(ref.name, ref.label)
    if ref.comet_version and not ref.comet_python:  # as a stored run's can be
        raise ScorerError(
            f"These scores come from unbabel-comet {ref.comet_version}. Give a Python that has it "
            f"with --comet-python."
        )
    checkpoint = fetch_checkpoint(ref)
    if ref.comet_python:
        return CometProcess(ref, checkpoint, device)
    from .comet_direct import DirectComet

    return DirectComet(ref, checkpoint, device)
