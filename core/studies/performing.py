"""Running analyses for a command, a library call or a study file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..engine.engine import Engine, OnProgress, warn
from ..errors import GlottoscopeError
from ..store import Store
from ..store.export import check_destination, check_folder
from .analysis import Analysis, Results
from .result import blocks_at, with_origin


def check_outputs(analyses: Sequence[Analysis[Any, Any]], advice: str = "") -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    inputs, written = [file for analysis in analyses for file in analysis.files], set()
    for settings in (analysis.settings for analysis in analyses):
        for name, option in settings.options("output").items():
            if path := getattr(settings, name):
                if option.suffixes:
                    check_destination(path, inputs, option.suffixes)
                elif name == "figures":
                    check_folder(path)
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
    with_origin(results, analysis, engine.store)
    analysis.write(results)
    if folder := analysis.settings.figures:
        save_figures(analysis, results, engine.store, folder, analysis.settings.figure_format)
    return results


def save_figures(
    analysis: Analysis[Any, Results],
    results: Results,
    store: Store,
    folder: Path,
    kind: str,
    layer: int | None = None,
    sentences: int | None = None,
) -> list[Path]:
    """Write its figures, and the trees of its first `sentences`.

    By default that is one sentence, and none of a corpus that may not be shared.
    """
    from ..figures.gallery import by_name, figures_of, write_pictures

    if sentences is None:
        sentences = int(not any(corpus.restriction for corpus in analysis.corpora.values()))
    layer = analysis.shown_layer if layer is None else layer
    figures = by_name(figures_of(blocks_at(analysis, results, store, layer, sentences), layer))
    if not figures:
        warn([f"The results of {analysis.settings.command} have no figure to write."])
    return write_pictures(figures, folder, kind)
