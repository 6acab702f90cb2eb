"""What removing a language's axis does to translation, dose by dose."""

import streamlit as st

from glottoscope.core.studies.sweep.settings import SweepSettings
from glottoscope.pages.ui.ablation import demonstration, views
from glottoscope.pages.ui.ablation.form import sweep_analysis
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell import url
from glottoscope.pages.ui.shell.engine import store
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.progress import offer
from glottoscope.pages.ui.shell.text import counted, literal, show_notes, show_signature
from glottoscope.pages.ui.widgets import reproduce

VIEWS = {"curves": "Dose-response", "demo": "Demo"}

with page("Ablation"):
    heading = st.container()
    opened = opened_run("Ablation")
    sweep = (
        opened.analysis
        if opened
        else sweep_analysis(choose(SweepSettings, languages=False, unit=False))
    )
    step, results = sweep.step(store()), sweep.results(store())

    size = counted(len(sweep.setup.evaluated), "sentence")
    subject = f"{sweep.subject}: {size}, scored by {sweep.scorer.label}"
    heading.caption(literal(subject))
    controls = st.container(horizontal=True, vertical_alignment="center")
    view = url.segments(controls, "View", "view", VIEWS)
    with st.container():
        if not step or (view == "curves" and not (results and results.complete)):
            offer(sweep, subject, "Run the sweep", "The charts fill in as it goes.")
    if step and view == "demo":
        demonstration.show(step, controls)
    elif step and results:
        views.show(results, step, controls)
    show_notes([*sweep.notes(), *(sweep.warnings(results, store()) if results else [])])
    if results and view == "curves":
        show_signature(results.signature)
    if view == "curves" or url.text("source") != "typed":
        reproduce.show([sweep])
