"""The Ablation page's settings."""

from collections.abc import Collection
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from glottoscope.core.corpus.languages import find_language, language_name, parse_language
from glottoscope.core.errors import GlottoscopeError
from glottoscope.core.models.identity import ENCODER
from glottoscope.core.models.presets import DEFAULT_MODEL, SMALL_TRANSLATOR
from glottoscope.core.options import WrongValue
from glottoscope.core.studies.sweep.analysis import SweepAnalysis
from glottoscope.core.studies.sweep.settings import SweepSettings
from glottoscope.core.studies.translation.step import Pair, TranslationStep

from ..settings import form
from ..settings.choice import Choice
from ..shell import url

_OFFERED_LANGUAGES = 16
_PRESETS, _CONTROLS = map(SweepSettings.choices, ("presets", "controls"))


def sweep_analysis(choice: Choice) -> SweepAnalysis:
    facts = choice.sources.facts(choice.model)
    if facts.kind == ENCODER or choice.values["model"].startswith(DEFAULT_MODEL):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info("This model cannot translate. Flan-T5 is small and can.")
            st.button("Use Flan-T5", on_click=url.put, kwargs={"model": SMALL_TRANSLATOR})
    choosable = choice.whole.choosable
    others = [tag for tag in choosable if tag != find_language("en", choosable)]
    presets = [name for name in url.names("presets") if name in _PRESETS]
    own = "es" if "es" in others or not others else others[0]
    pairs = url.names("pairs", [] if presets else [f"{own}/{own}"])
    layers = [int(layer) for layer in url.names("layers") if layer.isdecimal()]
    controls = [name for name in url.names("controls", _CONTROLS) if name in _CONTROLS]
    alphas = url.text("alphas") or ",".join(map(str, SweepSettings.default("alphas")))

    several = partial(st.multiselect, wrap=True)
    with st.expander("Pairs, doses, controls and prompts"):
        with st.grid(4):
            offered = others[:_OFFERED_LANGUAGES]
            url.bound(
                several,
                "Pairs",
                "pairs",
                pairs,
                options=list(
                    dict.fromkeys([*pairs, *(f"{a}/{b}" for a in offered for b in offered)])
                ),
                accept_new_options=True,
                select_all=False,
                help="gl/es translates into Galician with the Spanish axis removed.",
            )
            url.bound(several, "The thesis's pairs", "presets", presets, options=_PRESETS)
            url.bound(
                several,
                "Layers",
                "layers",
                layers,
                options=sorted({*range(facts.blocks + 1), *layers}),
                placeholder="By the thesis's rule",
            )
            url.bound(st.text_input, "Doses (alpha)", "alphas", alphas)
            url.bound(several, "Controls", "controls", controls, options=_CONTROLS)
            values = {} if layers else form.selection_controls()
        unused = ["families", "states"] * bool(layers) + ["complexity"] * (
            not choice.values["sample"]
        )
        values |= form.controls(SweepSettings, unused)
        names = (name for pair in pairs for name in pair.split("/"))
        named = (find_language(name, choosable) or parse_language(name) for name in names)
        values |= form.prompt_controls(choice.model, facts, list(filter(None, named)))
    listed = {"pairs": pairs, "presets": presets, "layers": layers, "alphas": alphas}
    values = listed | {"controls": controls} | values
    form.say_what_runs(SweepSettings, values, "layers", "alphas", "controls")
    try:
        SweepSettings.checked("alphas", alphas)
    except WrongValue as error:
        raise GlottoscopeError(f"Doses {error.complaint}") from error
    return choice.build(SweepSettings, **values)


def pair_box(place: DeltaGenerator, step: TranslationStep, present: Collection[str]) -> Pair:
    pairs = {pair.name: pair for pair in step.pairs if pair.name in present}
    names = {
        name: f"{name}: {language_name(pair.target)} without the {step.axes.label(pair.axis)} axis"
        for name, pair in pairs.items()
    }
    return pairs[url.choice(place.selectbox, "Pair", "pair", names, label_visibility="collapsed")]
