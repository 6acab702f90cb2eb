"""The Geometry page's figures."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.charts import geometry as charts
from core.corpus import language_name
from core.geometry.axes import second_half
from core.studies.containment import Geometry
from core.studies.geometry_request import GeometryRequest

from . import settings_form, url
from .figures import clickable, downloads, resampled, sample_size
from .frame import open_page
from .sentence_list import sentence_list
from .text import literal

_VIEWS = {
    "layers": "Projections and layers",
    "containment": "Containment",
    "probes": "Probes",
    "axes": "Axes and map",
}
_MEASURES = {
    "magnitude": "Magnitude",
    "signed": "Signed",
    "cosine": "Cosine",
    "signed-cosine": "Signed cosine",
}


def show(geometry: Geometry, request: GeometryRequest) -> None:
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    ):
        view = url.segments(st, "View", "view", _VIEWS)
        downloads(
            {
                "projections": ("Every sentence, axis and layer", geometry.rows),
                "curves": ("Curves", lambda: geometry.curves(measure)),
                "containment": ("Identity scores", geometry.containment),
                "asymmetry": ("Asymmetries", geometry.asymmetry),
                "probes": ("Probes", geometry.probes),
            },
            {"axes.safetensors": ("Axes, as safetensors", geometry.diagnostics.safetensors)},
        )
    measure = url.one_of("measure", list(_MEASURES))
    count = sample_size(geometry.containment(), geometry.complete, len(request.setup.evaluated))
    if view == "layers":
        _projections(geometry, count)
        _selection(geometry, request)
    elif view == "containment":
        _containment(geometry, count)
    elif view == "probes":
        _probes(geometry, request)
    else:
        _axes(geometry)


def _axis_box(place: DeltaGenerator, geometry: Geometry) -> str:
    names = {tag: f"{language_name(tag)} axis" for tag in geometry.axis_languages}
    return url.choice(
        place.selectbox, "Axis", "axis", names, label_visibility="collapsed", width=170
    )


def _projections(geometry: Geometry, count: str) -> None:
    curves = geometry.curves(url.one_of("measure", list(_MEASURES)))
    caption = (
        "How far each language's states reach along one axis; a magnitude counts both directions. "
        f"{resampled(curves)}. {count}."
    )
    with (card := st.card("Projection by layer", caption=caption)):
        url.segments(card.header_extras, "Measure", "measure", _MEASURES)
        axis = _axis_box(card.header_extras, geometry)
        st.altair_chart(charts.projection_curves(curves, axis, geometry.languages))


def _selection(geometry: Geometry, request: GeometryRequest) -> None:
    st.header("Layer selection")
    if not (families := geometry.family_layers()):
        st.caption("These languages make no family. Define one under *Families*, above.")
        return
    st.caption(
        "A pair selects the layers of the second half (rings) that reach its threshold (dashes). "
        "A family takes those that all of its pairs select (shaded)."
    )
    with st.container(horizontal=True, gap="large"):
        settings_form.selection_controls()
    curves, selection = geometry.curves(request.settings.select_by), geometry.selection()
    half = second_half(geometry.layers[-1])
    with st.grid(min(len(families), 2)):
        for family, layers in families.items():
            listed = ", ".join(map(str, layers))
            caption = (
                f"Layers {listed}."
                if layers
                else "No layer is common to its pairs. Lower the "
                "threshold, or choose layers on the Ablation page."
            )
            title = ", ".join(map(language_name, family.split(",")))
            with (card := st.card(literal(title), caption=caption)):
                st.altair_chart(charts.selection_curves(curves, selection, family, half, layers))
                if card.header_extras.button(
                    "Ablate", key=f"ablate-{family}", icon=":material/science:"
                ):
                    rows = [row for row in selection.to_pylist() if row["family"] == family]
                    pairs = [f"{row['language']}/{row['axis']}" for row in rows]
                    open_page("Ablation", pairs=pairs, layers=layers, reverse=True)


def _containment(geometry: Geometry, count: str) -> None:
    asymmetry = geometry.asymmetry()
    cells = [(a, b) for a in geometry.languages for b in geometry.axis_languages]
    first = next(((row["language"], row["axis"]) for row in asymmetry.to_pylist()), None)
    language, axis = cell = url.one_of("cell", cells, first)
    left, right = st.columns(2)
    caption = f"Mean cosine with each axis over the second half. Click for sentences. {count}."
    with left.card("Identity score ρ", caption=caption):
        clickable(
            charts.identity_matrix(geometry.containment(), cell),
            charts.CELL,
            f"identity-{language}-{axis}",
            lambda mark: url.put(cell=(mark["language"], mark["axis"])),
        )
    title = f"{language_name(language)} on the {language_name(axis)} axis"
    with right.card(literal(title), caption="The highest first."):
        sentence_list(
            geometry.pair_sentences(language, axis),
            lambda row: {
                "figure": f"{row['rho']:+.3f}",
                "detail": f"No. {row['sentence']}",
                "lines": [(language, row["text"])],
            },
            key=f"identity-sentences-{language}-{axis}",
            height=440,
            clickable=False,
        )
    if len(asymmetry):
        caption = f"ρ(first → second) − ρ(second → first), with paired {resampled(asymmetry)}."
        with st.card("Asymmetry Δρ", caption=f"{caption} {count}."):
            st.altair_chart(charts.asymmetry_bars(asymmetry))


def _probes(geometry: Geometry, request: GeometryRequest) -> None:
    if not request.scorer:
        st.caption(
            "Probes tell the model's good translations from its bad ones by their states. They "
            "take a model that can translate, and it must translate every sentence first."
        )
        st.button("Turn on probes", on_click=url.put, kwargs={"probes": True})
        return
    probes = geometry.probes()
    if not len(probes):
        st.caption("No probes yet." if not geometry.complete else "No probes: see the notes below.")
        return
    st.caption(
        f"Logistic regression on one layer's states, telling good from bad translations by "
        f"{literal(request.scorer.label)}, in 5-fold cross-validation. {resampled(probes)}. "
        "The states tell more than length does where they beat its line."
    )
    sizes = dict(zip(probes["language"].to_pylist(), probes["sentences"].to_pylist(), strict=True))
    with st.grid(min(len(sizes), 2)):
        for language, size in sizes.items():
            with st.card(literal(language_name(language)), caption=f"N = {size:,} translations."):
                st.altair_chart(charts.probe_curve(probes, language, geometry.languages))


def _axes(geometry: Geometry) -> None:
    last, languages, diagnostics = geometry.layers[-1], geometry.languages, geometry.diagnostics
    layer = url.number("layer", second_half(last)[0], 0, last)
    url.bound(st.slider, "Layer", "layer", layer, min_value=0, max_value=last)
    if found := diagnostics.state_map(layer):
        caption = (
            f"States at length 1, in the plane that holds {found.explained:.0%} of their variance. "
            f"Lines are axes; a short one points mostly out of it. Hover for a sentence."
        )
        with st.card(f"Sentence states at layer {layer}", caption=caption):
            st.altair_chart(charts.state_map(found.points, found.axes, languages))
    left, right = st.columns(2)
    caption = "All share the contrast with English."
    with (card := left.card("Cosines between axes", caption=caption)):
        axis = _axis_box(card.header_extras, geometry)
        if len(cosines := diagnostics.cosines()):
            st.altair_chart(charts.axis_cosines(cosines, axis, languages, layer))
        else:
            st.caption("There is only one axis.")
    caption = "The cosine between an axis made of the even axis sentences and one of the odd."
    with right.card("Split-half stability", caption=caption):
        st.altair_chart(charts.axis_stability(diagnostics.stability(), languages, layer))
