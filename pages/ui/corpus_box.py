"""The sidebar's choice of a corpus, and reading it."""

from pathlib import Path

import streamlit as st

from core.corpus import STARTER, Corpus, read_corpus

from . import url


def corpus_box() -> str:
    """Draw the control, and return what `read_corpus` finds the corpus by."""
    source = url.text("corpus", STARTER)
    return url.bound(
        st.selectbox,
        "Corpus",
        "corpus",
        source,
        options=list(dict.fromkeys([source, STARTER])),
        format_func=lambda name: "starter (model-written)" if name == STARTER else name,
        accept_new_options=True,
        help="Type the path of a CSV file with a column per language, or of a folder with a "
        "text file per language.",
    )


def cached_corpus(source: str, encoding: str) -> Corpus:
    return _read(source, encoding)[0]


def _stamps(corpus: Corpus) -> list[tuple[int, int] | None]:
    paths = [*corpus.files, Path(corpus.source)]
    stats = [path.stat() if path.exists() else None for path in paths]
    return [stat and (stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]


@st.cache_resource(
    max_entries=4, show_spinner="Reading the corpus…", validate=lambda c: _stamps(c[0]) == c[1]
)
def _read(source: str, encoding: str) -> tuple[Corpus, list[tuple[int, int] | None]]:
    corpus = read_corpus(source, encoding=encoding)
    return corpus, _stamps(corpus)
