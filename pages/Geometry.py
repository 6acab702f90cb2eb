"""Where each language's states lie along the languages' axes."""

from dataclasses import replace
from typing import cast

import streamlit as st

from glottoscope.core.geometry.projections import FAMILIES
from glottoscope.core.studies.geometry.analysis import GeometryAnalysis
from glottoscope.pages.ui.geometry import views as geometry_views
from glottoscope.pages.ui.geometry.form import geometry_request
from glottoscope.pages.ui.settings import form
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell.engine import store
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.progress import offer
from glottoscope.pages.ui.shell.text import (
    counted,
    literal,
    show_notes,
    show_signature,
    show_warnings,
)
from glottoscope.pages.ui.widgets import reproduce

with page("Geometry"):
    heading = st.container()
    if opened := opened_run("Geometry"):
        asked, about_scorer = cast(GeometryAnalysis, opened.request), list[str]()
    else:
        preferred = ["en", *(tag for family in FAMILIES for tag in family)]
        asked, about_scorer = geometry_request(choose(preferred=preferred))
    # The sliders change how a stored run is read, and not which run is resumed.
    request = replace(asked, settings=replace(asked.settings, **form.selection_in_url()))
    geometry = request.read(store())

    wanted = len(request.setup.evaluated)
    size = f"{counted(wanted, 'sentence')} in {len(request.languages)} languages"
    subject = f"{request.setup.model.label} on {request.setup.whole.name}: {size}"
    heading.caption(literal(subject))
    with st.container():
        if not (geometry and geometry.complete):
            first = "It first has the model translate the sentences. " if request.generated else ""
            hint = f"{first}The charts fill in as it goes."
            offer(asked, subject, "Measure the geometry", hint)
        show_warnings(about_scorer)
    if geometry and geometry.languages:
        geometry_views.show(geometry, request)
    show_notes([*request.notes(), *(geometry.notes if geometry else [])])
    if geometry and geometry.languages:
        show_signature(geometry.signature)
    reproduce.show([request], opened)
