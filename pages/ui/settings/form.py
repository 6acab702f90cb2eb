"""The settings that several pages share. URL names are those of `Settings`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from glottoscope.core import scoring
from glottoscope.core.corpus import language_name
from glottoscope.core.engine.model_choice import FactsStep
from glottoscope.core.errors import GlottoscopeError, ModelError
from glottoscope.core.models import prompts
from glottoscope.core.models.identity import ModelFacts, ModelRef
from glottoscope.core.studies.geometry.analysis import (
    SELECTION_MEASURES,
    STATE_SOURCES,
    SelectionSettings,
)
from glottoscope.core.studies.translation.axes import POOLINGS
from glottoscope.core.studies.translation.setup import AUTO, SPLITS, Settings, Setup, choose_scorer

from ..shell import url
from ..shell.engine import comet_python, jobs, store
from ..shell.text import literal
from .choice import Choice, cached_corpus

_DEFAULTS = SelectionSettings()
_SCORERS = {
    AUTO: "COMET-Kiwi, or else chrF",
    scoring.KIWI: "COMET-Kiwi",
    scoring.COMET_DA: "COMET",
    "chrf": "chrF",
    "bleu": "BLEU",
    "ter": "TER",
}


def model_facts(model: ModelRef) -> ModelFacts:
    step = FactsStep(model)
    if (facts := step.read(store())) is None:
        with st.spinner("Reading the model's configuration…"):
            job = jobs().submit(step, "The model's configuration", urgent=True)
            job.ended.wait()
        if (facts := step.read(store())) is None:
            raise ModelError(job.error)
    return facts


def set_up(choice: Choice, facts: ModelFacts, settings: Settings) -> Setup:
    source = url.text("axis_corpus").strip()
    whole, needed = choice.whole, settings.needed_languages()
    axis_corpus = cached_corpus(source, whole.encoding, needed) if source else None
    if whole.catalogue:  # with a progress bar, and not again at each rerun
        whole = cached_corpus(whole.source, whole.encoding, needed)
    return Setup(choice.model, facts, whole, axis_corpus, settings)


def scorer_box() -> str:
    name = url.text("scorer") or AUTO
    return url.bound(
        st.selectbox,
        "Scorer",
        "scorer",
        name,
        options=list(dict.fromkeys([*_SCORERS, name])),
        format_func=lambda option: _SCORERS.get(option, option),
        accept_new_options=True,
        help="You can also type a COMET model's Hub id, or the path of a checkpoint.",
    )


def find_scorer(name: str) -> tuple[scoring.ScorerRef, list[str]]:
    """A checkpoint is looked at on every rerun, as it may change; the Hub is asked seldom."""
    python = comet_python()
    is_local = os.path.exists(os.path.expanduser(name))
    return choose_scorer(name, python, store()) if is_local else _named_scorer(name, python)


@st.cache_resource(ttl=600, show_spinner="Checking access to the scorer…")
def _named_scorer(name: str, python: str | None) -> tuple[scoring.ScorerRef, list[str]]:
    return choose_scorer(name, python, store())


def selection_controls() -> dict[str, Any]:
    threshold = selection_in_url()["threshold"]
    return {
        "threshold": url.bound(
            st.slider,
            "Threshold, in standard deviations above the mean",
            "threshold",
            threshold,
            min_value=-2.0,
            max_value=3.0,
            step=0.05,
        ),
        "select_by": url.choice(st.selectbox, "Select layers by", "select_by", SELECTION_MEASURES),
    }


def selection_in_url() -> dict[str, Any]:
    return {
        "threshold": url.number("threshold", _DEFAULTS.threshold, -2.0, 3.0),
        "select_by": url.one_of("select_by", SELECTION_MEASURES),
    }


def family_controls() -> dict[str, Any]:
    families = url.line(
        "Families",
        "families",
        placeholder="es,ca,gl; de,nl,af",
        help="Related languages, the best-resourced first, with a semicolon between families.",
    )
    states = url.choice(
        st.selectbox,
        "States of",
        "states",
        dict(zip(STATE_SOURCES, ["Automatic", "Corpus text", "Own translations"], strict=True)),
        help="Automatic takes the corpus's text if it has the languages and there are no probes.",
    )
    return {"families": [name for name in families.split(";") if name.strip()], "states": states}


def method_controls(choice: Choice, facts: ModelFacts, languages: Sequence[str]) -> dict[str, Any]:
    """The keywords of `Settings`, but for the scorer. An empty prompt stands for ours."""
    values: dict[str, Any] = {"encoding": choice.whole.encoding, **choice.sampling}
    axes, translation = st.columns(2, gap="medium")
    with axes:
        with st.grid(2):
            url.line("Axis corpus", "axis_corpus", placeholder="The corpus's last 50")
            values["pooling"] = url.choice(st.selectbox, "Pooling", "pooling", POOLINGS)
            values["split"] = url.choice(st.selectbox, "Good and bad by", "split", SPLITS)
            complexity = url.line(
                "Stratify a sample by", "complexity", placeholder="Words and clauses"
            )
            values["complexity"] = complexity if complexity and values["sample"] else None
        values["axis_prompts"] = url.with_prefix("axis_prompt-")
        for tag in dict.fromkeys(["en", *languages]):
            ours = prompts.state_prompt(facts, tag) or "Needed: a prompt with {sentence}"
            label = f"Axis prompt in {literal(language_name(tag))}"
            url.line(label, f"axis_prompt-{tag}", placeholder=ours)
    with translation:
        values |= generation_controls(choice.model, facts, prompts.TRANSLATION_PROMPTS, "prompt")
    return values


def generation_controls(
    model: ModelRef, facts: ModelFacts, ours: Mapping[str, str], name: str
) -> dict[str, Any]:
    """`ours` are the prompts by style, and `name` is the prompt's in the URL."""
    numbers = [("max_new_tokens", "New tokens", 1)]
    if ours is prompts.TRANSLATION_PROMPTS:
        numbers.insert(0, ("shots", "Examples", 0))
    with st.grid(1 + len(numbers), wrap=False):
        styles = (AUTO, prompts.CHAT, prompts.FEW_SHOT)
        values: dict[str, Any] = {"style": url.choice(st.selectbox, "Style", "style", styles)}
        for field, label, least in numbers:
            number = url.number(field, getattr(_DEFAULTS, field), least, 2048)
            values[field] = url.bound(st.number_input, label, field, number, min_value=least)
    style = prompts.style_for(facts, model.name, values["style"])
    prompt = url.text(name) or (ours[style] if style else "")
    url.bound(st.text_area, "Translation prompt", name, prompt, help="Empty it to get ours back.")
    values["prompt"] = url.text(name) or None
    values["system"] = url.line("System prompt", "system", placeholder="None")
    return values


def numbers(text: str, label: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",") if part.strip()]
    except ValueError as error:
        raise GlottoscopeError(f"{label} are numbers with commas between them.") from error
