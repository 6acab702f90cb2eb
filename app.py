"""The overview page, and the script that `streamlit run` starts."""

import streamlit as st

from pages.ui.frame import link, page
from pages.ui.history import show_history

QUESTIONS = {
    "Trees": (
        "What shape does a sentence take?",
        "At each layer, every token attaches to the earlier token whose state is nearest. See one "
        "sentence's trees in several languages, and play them through the layers.",
        "Browse trees",
    ),
    "Languages": (
        "Which languages does it treat alike?",
        "The edit distance between the trees of a sentence and its translation says how "
        "differently the model organises the two. See it for every pair of languages.",
        "Compare languages",
    ),
    "Models": (
        "What does post-training change?",
        "Set two models' trees for the same text against each other, language by language, and "
        "see whether the distances between languages survive.",
        "Compare models",
    ),
    "Geometry": (
        "Does one language lie inside another?",
        "A language's axis is the direction from English to it. See how far other languages reach "
        "along it, at which layers, and whether that is mutual.",
        "Measure geometry",
    ),
    "Ablation": (
        "Does one language lean on another?",
        "Remove a language's axis while the model translates, dose by dose, beside the controls "
        "that could explain the effect away.",
        "Run an ablation",
    ),
}

with page("Glottoscope"):
    st.markdown("See how a language model organises different languages.")
    with st.grid(3):
        for name, (question, answer, action) in QUESTIONS.items():
            with st.card(question):
                st.markdown(answer)
                link(name, action)
    st.header("Your runs")
    show_history()
