"""What removing a language's axis does to translation, dose by dose."""

from typing import cast

import streamlit as st

from glottoscope.core.studies.sweep.analysis import SweepAnalysis
from glottoscope.core.studies.sweep.results import Sweep
from glottoscope.pages.ui.ablation import demonstration
from glottoscope.pages.ui.ablation import views as sweep_views
from glottoscope.pages.ui.ablation.form import sweep_request
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell import url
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

VIEWS = {"curves": "Dose-response", "demo": "Demo"}

with page("Ablation"):
    heading = st.container()
    if opened := opened_run("Ablation"):
        request, about_scorer = cast(SweepAnalysis, opened.request), list[str]()
    else:
        request, about_scorer = sweep_request(choose(languages=False))
    setup, step = request.setup, request.step(store())
    results = step and Sweep.read(step, store(), request.settings.split)

    size = counted(len(setup.evaluated), "sentence")
    subject = f"{setup.model.label} on {setup.whole.name}: {size}, scored by {request.scorer.label}"
    heading.caption(literal(subject))
    controls = st.container(horizontal=True, vertical_alignment="center")
    view = url.segments(controls, "View", "view", VIEWS)
    with st.container():
        if not step or (view == "curves" and not (results and results.complete)):
            hint = f"Up to {request.translations:,} translations. The charts fill in as it goes."
            offer(request, subject, "Run the sweep", hint)
        if view == "curves":
            show_warnings(about_scorer)
    if step and view == "demo":
        demonstration.show(step, controls)
    elif step and results and results.sentences:
        sweep_views.show(results, step, controls)
    unknown = step.axes.unknown_notes(step.axis_languages, store()) if step else []
    show_notes([*request.notes(), *unknown])
    if results and results.sentences and view == "curves":
        show_signature(results.signature)
    if view == "curves" or url.text("source") != "typed":
        reproduce.show([request], opened)
