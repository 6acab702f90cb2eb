"""Tree edit distances between languages."""

import streamlit as st

from core.studies.comparison import Comparison, pair_count
from core.studies.structure import StructureStudy
from pages.ui import distances
from pages.ui.choice import choose
from pages.ui.engine import store
from pages.ui.frame import page
from pages.ui.progress import offer
from pages.ui.text import counted, literal, show_notes, show_signature, show_warnings

with page("Languages"):
    choice = choose()
    pair_count(choice.corpus)
    study = StructureStudy(choice.model, choice.corpus, choice.special_tokens)
    comparison = Comparison.read(study, store())
    size = f"{counted(len(study.corpus), 'sentence')} in {len(study.corpus.languages)} languages"
    subject = f"{study.model.label} on {study.corpus.name}: {size}"
    st.caption(literal(subject))

    # A container of its own keeps the charts in place when the job ends.
    with st.container():
        if not comparison.complete:
            hint = (
                "Only what is missing is computed. It runs in the background, and the charts "
                "fill in as it goes."
            )
            offer(study, subject, "Compare the languages", hint)
        if comparison.layers:
            show_warnings(study.notes(store()))
    if comparison.layers:
        distances.show(comparison, study)
    show_notes(study.corpus.notes())
    if comparison.layers:
        show_signature(comparison.signature)
