"""What prompts call a language."""

from ...corpus import language_name
from ...methods import Methods


def prompt_name(language: str, methods: Methods) -> str:
    return methods.names.get(language) or language_name(language)
