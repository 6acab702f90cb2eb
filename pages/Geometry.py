"""Where each language's states lie along the languages' axes."""

import streamlit as st

from core.geometry.projections import FAMILIES
from core.studies.geometry_request import GeometryRequest, GeometrySettings
from pages.ui import geometry_views, url
from pages.ui import settings_form as form
from pages.ui.choice import choose
from pages.ui.engine import store
from pages.ui.frame import page
from pages.ui.progress import offer
from pages.ui.text import counted, literal, show_notes, show_signature, show_warnings

with page("Geometry"):
    choice = choose(preferred=["en", *(tag for family in FAMILIES for tag in family)])
    facts = form.model_facts(choice.model)
    heading = st.container()
    with st.expander("Families, probes, axes and prompts"):
        with st.grid(4, vertical_alignment="bottom"):
            values = form.family_controls()
            scorer_name = form.scorer_box()
            probes = url.switch("Quality probes", "probes")
        values |= form.method_controls(choice, facts, choice.corpus.languages)
    settings = GeometrySettings(
        languages=choice.corpus.languages,
        probes=probes,
        scorer=scorer_name,
        **values,
        **form.selection_in_url(),
    )
    scorer, about_scorer = form.find_scorer(scorer_name) if probes else (None, [])
    request = GeometryRequest(form.set_up(choice, facts, settings), settings, scorer)
    geometry = request.read(store())

    wanted = len(request.setup.evaluated)
    size = f"{counted(wanted, 'sentence')} in {len(request.languages)} languages"
    subject = f"{choice.model.label} on {choice.whole.name}: {size}"
    heading.caption(literal(subject))
    with st.container():
        if not (geometry and geometry.complete):
            first = "It first has the model translate the sentences. " if request.generated else ""
            hint = f"{first}The charts fill in as it goes."
            offer(request, subject, "Measure the geometry", hint)
        show_warnings(about_scorer)
    if geometry and geometry.languages:
        geometry_views.show(geometry, request)
    show_notes([*request.notes(), *(geometry.notes if geometry else [])])
    if geometry and geometry.languages:
        show_signature(geometry.signature)
