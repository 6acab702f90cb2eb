"""The sidebar's choice of model, corpus, languages and sentences, which all pages share."""

import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from core.corpus import STARTER, Corpus, language_name, read_corpus
from core.errors import CorpusError
from core.models.devices import DTYPES
from core.models.identity import ModelRef, canonical_name
from core.models.presets import DEFAULT_MODEL, PRESETS, RECOMMENDED_MODEL
from core.studies.model_choice import choose_model

from . import url
from .engine import jobs, store
from .text import literal

_DEFAULT_LANGUAGES = 5
_DEFAULT_SENTENCES = 30
_PICKS = {"first": "First", "sample": "Sample"}


@dataclass(frozen=True)
class Choice:
    model_name: str
    dtype: str
    special_tokens: bool
    whole: Corpus
    corpus: Corpus  # the chosen languages and sentences of `whole`

    @property
    def model(self) -> ModelRef:
        return find_model(self.model_name, self.dtype)


def choose() -> Choice:
    """Draw the sidebar's controls. They are all there even if the corpus cannot be read."""
    with st.sidebar:
        model = model_box("Model", "model", DEFAULT_MODEL)
        source = url.text("corpus", STARTER)
        url.bound(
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
        selection = st.container()
        with st.expander("More settings"):
            dtypes = ["auto", *DTYPES]
            dtype = url.bound(
                st.selectbox, "Precision", "dtype", url.one_of("dtype", dtypes), options=dtypes
            )
            special = url.bound(
                st.toggle,
                "Special tokens in trees",
                "special",
                url.one_of("special", [True, False]),
                help="Tokens such as BOS. The model reads them either way.",
            )
            seed = url.number("seed", 0, -(2**31), 2**31)
            url.bound(st.number_input, "Seed of the sample", "seed", seed, step=1)
            encoding = url.text("encoding") or "utf-8"
            url.bound(st.text_input, "Encoding of the corpus", "encoding", encoding)

    whole, _ = _read(source, encoding)
    languages = _languages_in_url(whole)
    with selection:
        url.bound(
            st.multiselect,
            "Languages",
            "languages",
            languages,
            options=whole.languages,
            format_func=language_name,
            wrap=True,
        )
        count = url.number("sentences", _DEFAULT_SENTENCES, 1, len(whole))
        pick = url.one_of("pick", list(_PICKS))
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
            url.bound(
                st.selectbox,
                "Sentences",
                "pick",
                pick,
                options=list(_PICKS),
                format_func=_PICKS.get,
            )
            url.bound(
                st.number_input,
                f"Of {len(whole):,}",
                "sentences",
                count,
                min_value=1,
                max_value=len(whole),
            )
    if not languages:
        raise CorpusError("Choose languages in the sidebar.")
    limit, sample = (count, None) if pick == "first" else (None, count)
    chosen = whole.select(languages, limit=limit, sample=sample, seed=seed)
    return Choice(model, dtype, special, whole, chosen)


def model_box(label: str, name: str, default: str) -> str:
    described = {preset.model: preset.description for preset in PRESETS}
    model = url.text(name) or default
    url.bound(
        st.selectbox,
        label,
        name,
        model,
        options=list(dict.fromkeys([*described, model])),
        format_func=lambda m: f"{m} (recommended)" if m == RECOMMENDED_MODEL else m,
        accept_new_options=True,
        help=f"{described.get(model, '')} You can also type any Hub id, or the path of a folder.",
    )
    return model


def find_model(name: str, dtype: str) -> ModelRef:
    """A folder is looked at on every rerun, as its weights may change; the Hub is asked seldom."""
    device = jobs().host.device
    if os.path.isabs(canonical_name(name)):
        with st.spinner("Looking at the model's files…"):
            return choose_model(name, dtype, device, store())
    return _hub_model(name, dtype, device)


@st.cache_resource(ttl=3600, show_spinner="Looking up the model…")
def _hub_model(name: str, dtype: str, device: str) -> ModelRef:
    return choose_model(name, dtype, device, store())


def _languages_in_url(corpus: Corpus) -> list[str]:
    english_first = sorted(corpus.languages, key=lambda tag: tag != "en")
    languages = []
    for name in url.names("languages", english_first[:_DEFAULT_LANGUAGES]):
        try:
            languages.append(corpus.match(name))
        except CorpusError as error:
            st.warning(literal(str(error)), icon=":material/warning:")
    return list(dict.fromkeys(languages))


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
