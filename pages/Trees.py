"""One sentence's trees in several languages, side by side."""

import streamlit as st

from glottoscope.core.charts.palette import language_colours
from glottoscope.core.corpus import language_name
from glottoscope.core.corpus.languages import parse_language
from glottoscope.core.read_only import is_read_only
from glottoscope.core.studies.trees.settings import TreesSettings
from glottoscope.core.studies.trees.step import TreeStep
from glottoscope.pages.ui.settings.choice import choose
from glottoscope.pages.ui.settings.opened_run import opened_run
from glottoscope.pages.ui.shell import url
from glottoscope.pages.ui.shell.frame import page
from glottoscope.pages.ui.shell.text import literal, show_notes, show_signature
from glottoscope.pages.ui.widgets import reproduce
from glottoscope.pages.ui.widgets import sentence_sources as sources
from glottoscope.pages.ui.widgets.tree_viewer import Panel, tree_viewer

SOURCES = {"corpus": "Corpus", "typed": "Type your own", "files": "Open JSON"}

with page("Trees"):
    choice = opened_run("Trees") or choose()
    heading = st.container()
    controls = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    source = (
        "corpus" if is_read_only() else url.segments(controls, "Sentences from", "source", SOURCES)
    )
    if source == "files":
        if opened := sources.opened_files():
            colours = language_colours(list(opened))
            tree_viewer([Panel(name, colours[name], trees) for name, trees in opened.items()])
    else:
        pick = sources.corpus_sentence if source == "corpus" else sources.typed_sentence
        if sentence := pick(choice, controls):
            step = TreeStep(choice.model, sentence, choice.values["special_tokens"])
            heading.caption(literal(f"{choice.model.label} on {sentence.name}"))
            for found in sources.model_trees([step]):
                colours = language_colours([*dict.fromkeys([*choice.corpus.languages, *found])])
                tree_viewer([Panel(language_name(t), colours[t], found[t]) for t in found])
                show_notes(sentence.notes())
                show_signature(step.signature)
            texts = {tag: text for tag, [text] in sentence.texts.items() if text}
            reproduce.show(
                [
                    choice.build(TreesSettings, text=t, language=parse_language(n))
                    for n, t in texts.items()
                ]
            )
