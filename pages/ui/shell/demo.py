"""The demo's runs on the pages: which one a page opens on, and what it says of them."""

from collections.abc import Sequence

import streamlit as st

from glottoscope.core.runs.demo import demo_keys
from glottoscope.core.runs.stored_run import StoredRun
from glottoscope.core.studies.words.settings import WordsSettings


def is_demo(run: StoredRun | None) -> bool:
    return run is not None and run.is_demo


def first_for(
    page: str, runs: Sequence[StoredRun], near: StoredRun | None = None
) -> StoredRun | None:
    """The demo run that `page` opens on, of those that it can show; of `near`'s model if it can."""

    def fit(run: StoredRun) -> tuple[bool, ...]:
        words = isinstance(run.settings, WordsSettings)
        plain = not run.settings.link and not getattr(run.settings, "probes", False)
        return words, run.title == page, plain, near is not None and near.model == run.model

    return max((run for run in reversed(runs) if run.key in demo_keys()), key=fit, default=None)


def notice(*, can_change: bool = True) -> None:
    """Beside it, each page names the model, the corpus and any scorer."""
    st.caption(
        ":blue-badge[Demo] Real results, of small stand-ins for the papers' models and data."
        + " For your own, press *Change settings*." * can_change
    )
