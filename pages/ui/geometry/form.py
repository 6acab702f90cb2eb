"""The Geometry page's settings."""

import streamlit as st

from glottoscope.core.studies.geometry.analysis import GeometryAnalysis, GeometrySettings

from ..settings import form
from ..settings.choice import Choice
from ..shell import url


def geometry_request(choice: Choice) -> tuple[GeometryAnalysis, list[str]]:
    """What the form asks for, and notes on the choice of its scorer."""
    facts = form.model_facts(choice.model)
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
    scorer, notes = form.find_scorer(scorer_name) if probes else (None, [])
    return GeometryAnalysis(form.set_up(choice, facts, settings), settings, scorer), notes
