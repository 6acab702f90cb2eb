"""The overview page, and the script that `streamlit run` starts."""

from pathlib import PurePath

import streamlit as st

from core.store.history import recent_studies
from pages.ui.engine import store
from pages.ui.frame import link, page
from pages.ui.text import counted, literal

with page("Glottoscope"):
    st.markdown("See how a language model organises different languages.")
    trees, languages = st.columns(2)
    with trees.card("What shape does a sentence take inside the model?"):
        st.markdown(
            "At each layer, every token attaches to the earlier token whose state is nearest. "
            "That makes a StructLens tree. See one sentence's trees in several languages, and "
            "play them through the layers."
        )
        link("Trees", "Browse trees")
    with languages.card("Which languages does it treat alike?"):
        st.markdown(
            "The edit distance between the trees of a sentence and its translation says how "
            "differently the model organises the two. See it for every pair of languages, and "
            "go from any figure down to its sentences."
        )
        link("Languages", "Compare languages")

    st.header("Your comparisons")
    studies = recent_studies(store(), 12)
    if not studies:
        st.caption("None yet. Those you run, here or with `glottoscope compare`, are listed here.")
    for study in studies:
        settings = study["settings"]
        sampled = settings["sample_seed"] is not None
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                name = f"{PurePath(study['model']).name} on {settings['corpus_name']}"
                st.markdown(f"**{literal(name)}**")
                facts = [
                    counted(settings["sentences"], "sentence") + (", sampled" if sampled else ""),
                    ", ".join(settings["languages"]),
                    settings["dtype"],
                    f"{study['created']:%Y-%m-%d %H:%M} UTC",
                ]
                st.caption(literal(" · ".join(facts)))
            if settings["corpus"]:
                link(
                    "Languages",
                    "Open",
                    model=study["model"],
                    corpus=settings["corpus"],
                    encoding=settings["encoding"],
                    languages=settings["languages"],
                    sentences=settings["sentences"],
                    pick="sample" if sampled else "first",
                    seed=settings["sample_seed"] or 0,
                    dtype=settings["dtype"],
                    special=settings["special_tokens"],
                )
