"""The sidebar's choice of model, corpus, languages and sentences, which all pages share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.corpus import Corpus, language_name
from glottoscope.core.corpus.headers import NoLanguages
from glottoscope.core.corpus.languages import match_language
from glottoscope.core.corpus.published import STRUCTURE_LANGUAGES
from glottoscope.core.engine.model_choice import choose_model
from glottoscope.core.errors import CorpusError
from glottoscope.core.models.devices import DTYPES
from glottoscope.core.models.identity import ModelRef, canonical_name
from glottoscope.core.models.presets import DEFAULT_MODEL, PRESETS, RECOMMENDED_MODEL
from glottoscope.core.studies.trees.step import TreeStep

from ..shell import url
from ..shell.engine import jobs, store
from ..shell.text import counted, show_notes, show_warnings
from . import own_code
from .corpus_box import cached_corpus, corpus_box
from .corpus_dialogs import preview_if_asked

_DEFAULT_LANGUAGES = 5
_DEFAULT_SENTENCES = 30
_PICKS = {"first": "First", "sample": "Sample"}


@dataclass(frozen=True)
class Choice:
    model_name: str
    dtype: str
    special_tokens: bool
    whole: Corpus
    languages: list[str]
    sampling: dict[str, Any]  # limit, sample and seed
    below_model: DeltaGenerator  # a place in the sidebar

    @cached_property
    def model(self) -> ModelRef:
        return _find_model(self.model_name, self.dtype)

    def other_model(self, name: str) -> ModelRef:
        return _find_model(name, self.dtype)

    def structure(self, model: ModelRef | None = None) -> TreeStep:
        return TreeStep(model or self.model, self.corpus, self.special_tokens)

    @property
    def size(self) -> str:
        corpus = self.corpus
        return f"{counted(len(corpus), 'sentence')} in {counted(len(corpus.texts), 'language')}"

    @cached_property
    def corpus(self) -> Corpus:
        """The chosen languages and sentences of `whole`."""
        if not self.languages:
            raise CorpusError("Choose languages in the sidebar.")
        return self.whole.select(self.languages, **self.sampling)


def choose(*, languages: bool = True, preferred: Sequence[str] = ()) -> Choice:
    """Draw the sidebar's controls. They are all there even if the corpus cannot be read.

    `preferred` languages are the default, where the corpus has them.
    """
    with st.sidebar:
        model = model_box("Model", "model", DEFAULT_MODEL)
        below_model = st.container()
        source = corpus_box()
        selection = st.container()
        with st.expander("More settings"):
            dtype = url.choice(st.selectbox, "Precision", "dtype", ["auto", *DTYPES])
            about = "Tokens such as BOS. The model reads them either way."
            special = url.switch("Special tokens in trees", "special_tokens", True, help=about)
            seed = url.number("seed", 0, -(2**31), 2**31)
            url.bound(st.number_input, "Seed of the sample", "seed", seed, step=1)
            encoding = url.text("encoding") or "utf-8"
            url.bound(st.text_input, "Encoding of the corpus", "encoding", encoding)

    whole = _corpus(source, encoding, preferred if languages else ["en"], languages, selection)
    chosen = _languages_in_url(whole, preferred) if languages else []
    with selection:
        if languages:
            url.bound(
                st.multiselect,
                "Languages",
                "languages",
                chosen,
                options=whole.choosable,
                format_func=language_name,
                wrap=True,
            )
        count = url.number("sentences", _DEFAULT_SENTENCES, 1, len(whole))
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
            pick = url.choice(st.selectbox, "Sentences", "pick", _PICKS)
            url.bound(
                st.number_input,
                f"Of {len(whole):,}",
                "sentences",
                count,
                min_value=1,
                max_value=len(whole),
            )
    limit, sample = (count, None) if pick == "first" else (None, count)
    sampling = {"limit": limit, "sample": sample, "seed": seed}
    return Choice(model, dtype, special, whole, chosen, sampling, below_model)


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


def _find_model(name: str, dtype: str) -> ModelRef:
    """A folder is looked at on every rerun, as its weights may change; the Hub is asked seldom."""
    device, trust = jobs().host.device, own_code.flag_given()
    if os.path.isabs(canonical_name(name)):
        with st.spinner("Looking at the model's files…"):
            model = choose_model(name, dtype, device, store(), trust_remote_code=trust)
        if not model.stamp:
            show_notes([f"There is no model in {model.name} now. These are its stored results."])
    else:
        model = _hub_model(name, dtype, device, trust)
    return own_code.confirm(model)


@st.cache_resource(ttl=3600, show_spinner="Looking up the model…")
def _hub_model(name: str, dtype: str, device: str, trust: bool) -> ModelRef:
    return choose_model(name, dtype, device, store(), trust_remote_code=trust)


def _corpus(
    source: str, encoding: str, preferred: Sequence[str], from_url: bool, place: DeltaGenerator
) -> Corpus:
    usual = preferred or STRUCTURE_LANGUAGES[:_DEFAULT_LANGUAGES]
    whole = None
    try:
        whole = cached_corpus(
            source, encoding, url.names("languages", usual) if from_url else usual
        )
        return whole
    except NoLanguages as error:
        if error.columns:
            url.bound(place.multiselect, "Columns", "languages", [], options=error.columns)
        raise
    finally:
        preview_if_asked(whole)


def _languages_in_url(corpus: Corpus, preferred: Sequence[str]) -> list[str]:
    english_first = sorted(corpus.languages, key=lambda tag: tag != "en")
    default = [tag for tag in preferred if tag in corpus.languages]
    languages = []
    for name in url.names(
        "languages", default if default[1:] else english_first[:_DEFAULT_LANGUAGES]
    ):
        try:
            languages.append(match_language(name, corpus.choosable))
        except CorpusError as error:
            show_warnings([str(error)])
    return list(dict.fromkeys(languages))
