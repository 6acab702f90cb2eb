"""What removing a language's axis does to translation, dose by dose."""

from typing import cast

import streamlit as st

from core.studies.dose_response import Sweep
from core.studies.sweep_request import SweepRequest
from pages.ui import demonstration, reproduce, sweep_views, url
from pages.ui.choice import choose
from pages.ui.engine import store
from pages.ui.frame import page
from pages.ui.opened_run import opened_run
from pages.ui.progress import offer
from pages.ui.sweep_form import sweep_request
from pages.ui.text import counted, literal, show_notes, show_signature, show_warnings

VIEWS = {"curves": "Dose-response", "demo": "Demo"}

with page("Ablation"):
    heading = st.container()
    if opened := opened_run("Ablation"):
        request, about_scorer = cast(SweepRequest, opened.request), list[str]()
    else:
        request, about_scorer = sweep_request(choose(languages=False))
    setup, study = request.setup, request.study(store())
    results = study and Sweep.read(study, store(), request.settings.split)

    size = counted(len(setup.evaluated), "sentence")
    subject = f"{setup.model.label} on {setup.whole.name}: {size}, scored by {request.scorer.label}"
    heading.caption(literal(subject))
    controls = st.container(horizontal=True, vertical_alignment="center")
    view = url.segments(controls, "View", "view", VIEWS)
    with st.container():
        if not study or (view == "curves" and not (results and results.complete)):
            hint = f"Up to {request.translations:,} translations. The charts fill in as it goes."
            offer(request, subject, "Run the sweep", hint)
        if view == "curves":
            show_warnings(about_scorer)
    if study and view == "demo":
        demonstration.show(study, controls)
    elif study and results and results.sentences:
        sweep_views.show(results, study, controls)
    unknown = study.axes.unknown_notes(study.axis_languages, store()) if study else []
    show_notes([*request.notes(), *unknown])
    if results and results.sentences and view == "curves":
        show_signature(results.signature)
    if view == "curves" or url.text("source") != "typed":
        reproduce.show([request], opened)
