"""Running analyses for a command, a library call or a study file."""

from collections.abc import Sequence
from typing import Any

from ..engine.engine import Engine, OnProgress, warn
from ..errors import GlottoscopeError
from ..store.export import check_destination
from .analysis import Analysis, Results


def check_outputs(analyses: Sequence[Analysis[Any, Any]], advice: str = "") -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    inputs, written = [file for analysis in analyses for file in analysis.files], set()
    for settings in (analysis.settings for analysis in analyses):
        for name, option in settings.options("output").items():
            if path := getattr(settings, name):
                if option.suffixes:
                    check_destination(path, inputs, option.suffixes)
                if path.resolve() in written:
                    raise GlottoscopeError(
                        f"Two options name the same file to write: {path}.{advice}"
                    )
                written.add(path.resolve())


def perform(analysis: Analysis[Any, Results], engine: Engine, on_progress: OnProgress) -> Results:
    """Compute what is missing, give the notes, and write the files that the settings name."""
    check_outputs([analysis])
    warn([*analysis.notes(), *analysis.corrections()])
    engine.run(analysis, on_progress)
    with engine.store.reading():
        results = analysis.results(engine.store)
        assert results is not None
        warn(analysis.warnings(results, engine.store))
    analysis.write(results)
    return results
