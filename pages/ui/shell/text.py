"""Showing users' text as text."""

import re

import streamlit as st

from glottoscope.core.errors import GlottoscopeError

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Streamlit finds links, :icons: and arrows even in escaped text. An empty span parts them.
_INSIDE_A_PATTERN = re.compile(
    r"(?<=\w)(?=://|@[\w-]+\.)|(?<=www)(?=\.)"
    r"|(?<=:)(?=[\w+-]+:)"
    r"|(?<=[<>~-])(?=(?:->|[>=-])(?: |$))",
    re.IGNORECASE,
)


def literal(text: str) -> str:
    """`text` for a place that renders Markdown, which would otherwise format it or fetch images."""
    parts = _INSIDE_A_PATTERN.split(" ".join(text.split()))
    return ":red[]".join(re.sub(_PUNCTUATION, r"\\\g<0>", part) for part in parts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_notes(notes: list[str]) -> None:
    for note in notes:
        st.caption(f":material/info: {literal(note)}")


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        st.warning(literal(warning), icon=":material/warning:")


def show_error(error: GlottoscopeError) -> None:
    st.error(literal(error.on_page), icon=":material/error:")


def show_signature(signature: str) -> None:
    st.caption("Signature: cite it with these numbers.")
    st.code(signature, language=None, wrap_lines=True)
