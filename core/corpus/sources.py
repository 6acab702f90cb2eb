"""Finding a corpus by its name or path."""

import os
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from .corpus import Corpus
from .folder import read_folder
from .table import read_table

STARTER = "starter"
STARTER_AXES = "starter-axes"
_BUNDLED = {STARTER: "sentences.csv", STARTER_AXES: "axis_sentences.csv"}


def read_corpus(source: str | os.PathLike[str] = STARTER, *, encoding: str = "utf-8") -> Corpus:
    """Read `starter`, a CSV file with a column per language, or a folder with a file for each."""
    if isinstance(source, str) and source in _BUNDLED:
        return replace(
            read_table(Path(__file__).parent / "starter" / _BUNDLED[source], "utf-8"),
            name=f"{source} (model-written)",
            source=source,
            remarks=(
                "The starter corpus is model-written. It is for trying the tool, not for "
                "publishing.",
            ),
        )
    path = Path(os.path.expanduser(source)).absolute()
    if not os.path.exists(path):
        raise CorpusError(
            f"There is no corpus at {os.fspath(source)!r}. Give a CSV file, a folder with a text "
            f"file per language, or {STARTER!r}."
        )
    corpus = read_folder(path.resolve(), encoding) if path.is_dir() else read_table(path, encoding)
    return replace(corpus, source=os.path.normpath(path), encoding=encoding)
