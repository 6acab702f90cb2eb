"""Keeping what a page shows as a run. Its button does that, and so do downloading and sharing."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from glottoscope.core.read_only import is_read_only
from glottoscope.core.runs.states import has_results, keep_runs
from glottoscope.core.studies.analysis import Analysis

from ..shell.engine import store
from ..shell.stored import listed_runs, until_changed
from ..shell.text import literal
from .bundles import share_dialog
from .dialogs import open_dialog, show_dialog

_ON_SCREEN, _SHOWN = "on-screen", "last-shown"
Content = TypeVar("Content")


def keeping(make: Callable[[], Content]) -> Callable[[], Content]:
    """For a download: `make`, which first keeps what the page goes on to give `offer_to_keep`."""
    # The file is made on a thread that has no session, so it holds the list itself.
    analyses, cache = st.session_state.setdefault(_ON_SCREEN, []), store()

    def kept() -> Content:
        keep_runs(analyses, cache)
        return make()

    return kept


def keep_shown() -> None:
    """For a viewer's download, which arrives with the rerun after the one that drew it."""
    keep_runs(st.session_state.get(_SHOWN, []), store())


def is_listed(analysis: Analysis[Any, Any]) -> bool:
    return any(run.key == analysis.run_key for run in listed_runs())


def offer_to_keep(analyses: Sequence[Analysis[Any, Any]]) -> None:
    """At the end of a page that shows `analyses`."""
    on_screen = st.session_state[_SHOWN] = st.session_state.pop(_ON_SCREEN, [])
    if is_read_only() or not (keys := [own.run_key for own in analyses if own.run_key]):
        return

    def look() -> tuple[dict[str, str], list[str]]:
        listed = {run.key: run.name or run.short_key for run in listed_runs()}
        loose = (own for own in analyses if own.run_key and own.run_key not in listed)
        kept = {key: listed[key] for key in keys if key in listed}
        return kept, [str(own.run_key) for own in loose if has_results(own, store())]

    kept, loose = until_changed(("keeping", *keys), look)
    on_screen += [own for own in analyses if own.run_key in loose]
    place = " ".join(keys)

    def share() -> None:
        keep_runs(on_screen, store())
        open_dialog(place, share_dialog, [run for run in listed_runs() if run.key in keys])

    if kept or loose:
        with st.container(horizontal=True, vertical_alignment="center", key="keeping"):
            if loose:
                st.caption(
                    "These results are not a run, so deleting a run can remove them. Downloading "
                    "or sharing them keeps them too."
                )
                icon = ":material/bookmark:"
                st.button("Keep as a run", icon=icon, on_click=keep_runs, args=(on_screen, store()))
            else:
                names = literal(" and ".join(kept.values()))
                st.caption(f"Kept as {'the runs' if len(kept) > 1 else 'the run'} {names}.")
            st.button("Share", icon=":material/share:", on_click=share)
    show_dialog(place)
