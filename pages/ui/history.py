"""The overview's list of earlier runs."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from core.store.history import recent_studies

from .engine import store
from .frame import link
from .text import counted, literal

_PAGES = {"geometry": "Geometry", "sweep": "Ablation"}
_OPTIONS = {
    "controls": "with controls",
    "length_controls": "with length controls",
    "probes": "with probes",
    "metrics": "other metrics",
}
_LISTED = 12
_NOT_IN_URL = {"corpus_name", "scored_by", "comet_python", "limit", "sample"}


def show_history() -> None:
    studies = recent_studies(store(), _LISTED)
    if not studies:
        st.caption("None yet. Those you run, here or on the command line, are listed here.")
    for study in studies:
        settings, against = study["settings"], study["settings"].get("against")
        page = _PAGES.get(study["kind"], "Models" if against else "Languages")
        models = " against ".join(PurePath(m).name for m in (study["model"], against) if m)
        sampled = settings.get("sample") is not None
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                name = f"{page}: {models} on {settings['corpus_name']}"
                st.markdown(f"**{literal(name)}**")
                subjects = [*settings.get("pairs", ()), *settings.get("presets", ())]
                facts = [
                    counted(settings["sentences"], "sentence") + (", sampled" if sampled else ""),
                    ", ".join(subjects or settings["languages"]),
                    *(words for name, words in _OPTIONS.items() if settings.get(name)),
                    settings["dtype"],
                    f"{study['created']:%Y-%m-%d %H:%M} UTC",
                ]
                st.caption(literal(" · ".join(facts)))
            if settings["corpus"]:  # one made in Python cannot be read again
                pick = "sample" if sampled else "first"
                link(page, "Open", fresh=True, model=study["model"], pick=pick, **_in_url(settings))


def _in_url(settings: dict[str, Any]) -> dict[str, Any]:
    values = {k: v for k, v in settings.items() if k not in _NOT_IN_URL and v not in (None, "")}
    for language, template in values.pop("axis_prompts", {}).items():
        values[f"axis_prompt-{language}"] = template
    if families := values.pop("families", None):
        values["families"] = ";".join(f if isinstance(f, str) else ",".join(f) for f in families)
    return values | ({"view": "metrics"} if "metrics" in values else {})
