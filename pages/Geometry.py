"""Where each language's states lie along the languages' axes."""

import streamlit as st

from glottoscope.core.geometry.projections import FAMILIES
from glottoscope.core.studies.geometry.settings import GeometrySettings
from glottoscope.pages.ui.geometry import views
from glottoscope.pages.ui.geometry.form import geometry_values
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.form import in_url
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.progress import offer
from glottoscope.pages.ui.shell.stored import read_once
from glottoscope.pages.ui.shell.text import counted, literal, show_notes, show_signature
from glottoscope.pages.ui.widgets import reproduce

with page("Geometry") as heading:
    opened = opened_run("Geometry")
    choice = opened or choose(
        unit=False, preferred=["en", *(tag for family in FAMILIES for tag in family)]
    )
    # The sliders change how the results are read, and not the work.
    values = {name: in_url(GeometrySettings, name) for name in ("threshold", "select_by")}
    if opened and opened.run.settings.changed(**values) == opened.run.settings:
        analysis = opened.analysis
    else:
        more = {} if opened else geometry_values(choice)
        analysis = choice.build(GeometrySettings, **values, **more)
    geometry = read_once(analysis.results)

    size = counted(len(analysis.setup.evaluated), "sentence")
    subject = f"{analysis.subject}: {size} in {len(analysis.languages)} languages"
    heading.caption(literal(subject))
    with st.container():
        if not (geometry and geometry.complete):
            offer(analysis, subject, "Measure the geometry", "The charts fill in as it goes.")
    if geometry:
        views.show(geometry, analysis)
    show_notes([*analysis.notes(), *(geometry.notes if geometry else [])])
    if geometry:
        show_signature(geometry.signature)
    reproduce.show([analysis])
