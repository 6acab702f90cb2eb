"""Glottoscope's engine. The names in `__all__` are its public interface.

Each is imported on first use, so that commands start without waiting for torch or numba.
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .citing import Paragraph
    from .corpus import Corpus, read_corpus
    from .engine.runner import Progress
    from .errors import GlottoscopeError
    from .library import (
        ablation_sweep,
        compare_languages,
        compare_models,
        compute_again,
        language_geometry,
        language_metrics,
        run_study,
        sentence_trees,
        shared_structure,
        survey_study,
    )
    from .stored import (
        cancel_run,
        delete_runs,
        export_runs,
        import_runs,
        latex_tables,
        name_run,
        open_run,
        stored_runs,
        write_figures,
        write_report,
    )
    from .structure.distance import tree_edit_distances
    from .structure.sentence_trees import SentenceTrees
    from .structure.trees import spanning_trees
    from .studies.compare.model_results import ModelComparison
    from .studies.compare.results import Comparison
    from .studies.geometry.results import Geometry
    from .studies.metrics.results import Metrics
    from .studies.series.results import Series
    from .studies.survey import Survey
    from .studies.sweep.results import Sweep
    from .studies.words.results import SharedStructure

# Left alone, the Hub's libraries report usage and ask a service of the Hub's to convert old
# checkpoints. They read the first setting once, when they are imported.
if "HF_HUB_DISABLE_TELEMETRY" not in os.environ:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if _imported_first := sys.modules.get("huggingface_hub.constants"):
        vars(_imported_first)["HF_HUB_DISABLE_TELEMETRY"] = True
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

__all__ = [
    "Comparison",
    "Corpus",
    "Geometry",
    "GlottoscopeError",
    "Metrics",
    "ModelComparison",
    "Paragraph",
    "Progress",
    "SentenceTrees",
    "Series",
    "SharedStructure",
    "Survey",
    "Sweep",
    "ablation_sweep",
    "cancel_run",
    "compare_languages",
    "compare_models",
    "compute_again",
    "delete_runs",
    "export_runs",
    "import_runs",
    "language_geometry",
    "language_metrics",
    "latex_tables",
    "name_run",
    "open_run",
    "read_corpus",
    "run_study",
    "sentence_trees",
    "shared_structure",
    "spanning_trees",
    "stored_runs",
    "survey_study",
    "tree_edit_distances",
    "write_figures",
    "write_report",
]
_MODULES = {
    "Comparison": ".studies.compare.results",
    "Corpus": ".corpus",
    "Geometry": ".studies.geometry.results",
    "GlottoscopeError": ".errors",
    "Metrics": ".studies.metrics.results",
    "ModelComparison": ".studies.compare.model_results",
    "Paragraph": ".citing",
    "Progress": ".engine.runner",
    "SentenceTrees": ".structure.sentence_trees",
    "Series": ".studies.series.results",
    "SharedStructure": ".studies.words.results",
    "Survey": ".studies.survey",
    "Sweep": ".studies.sweep.results",
    "ablation_sweep": ".library",
    "compare_languages": ".library",
    "compare_models": ".library",
    "compute_again": ".library",
    "delete_runs": ".stored",
    "export_runs": ".stored",
    "import_runs": ".stored",
    "latex_tables": ".stored",
    "write_figures": ".stored",
    "write_report": ".stored",
    "language_geometry": ".library",
    "language_metrics": ".library",
    "cancel_run": ".stored",
    "name_run": ".stored",
    "open_run": ".stored",
    "read_corpus": ".corpus",
    "run_study": ".library",
    "sentence_trees": ".library",
    "shared_structure": ".library",
    "spanning_trees": ".structure.trees",
    "stored_runs": ".stored",
    "survey_study": ".library",
    "tree_edit_distances": ".structure.distance",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
