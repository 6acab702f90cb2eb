"""Showing users' text as text."""

import re

import streamlit as st


def literal(text: str) -> str:
    """`text` for a place that renders Markdown, which would otherwise format it or fetch images."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_notes(notes: list[str]) -> None:
    for note in notes:
        st.caption(f":material/info: {literal(note)}")


def show_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        st.warning(literal(warning), icon=":material/warning:")


def show_signature(signature: str) -> None:
    st.caption("Signature: cite it with these numbers.")
    st.code(signature, language=None, wrap_lines=True)
