"""Prompts. A template holds {sentence} once, and may hold {language} for its English name."""

import re

from ..errors import GlottoscopeError
from .identity import ENCODER_DECODER, ModelFacts

CHAT, FEW_SHOT, SEQ2SEQ = "chat", "few-shot", "seq2seq"
TRANSLATION_PROMPTS = {
    CHAT: "Translate this English sentence into {language}. Reply with the translation only.\n\n"
    "{sentence}",
    FEW_SHOT: "English: {sentence}\n{language}:",
    SEQ2SEQ: "Translate English to {language}: {sentence}",
}
INTO_ENGLISH_PROMPTS = {
    CHAT: "Translate this {language} sentence into English. Reply with the translation only.\n\n"
    "{sentence}",
    FEW_SHOT: "Translate the {language} sentence into English.\n{language}: {sentence}\nEnglish:",
    SEQ2SEQ: "Translate {language} to English: {sentence}",
}
# What an encoder-decoder's encoder reads while its decoder is made to write English.
REPEAT_PROMPT = "Repeat this sentence: {sentence}"

# Model-written, in the languages that we can write reliably. The Spanish one is the thesis's.
COMPLETION_PROMPTS = {
    "en": "Continue the following sentence: {sentence}",
    "de": "Setze den folgenden Satz fort: {sentence}",
    "nl": "Ga verder met de volgende zin: {sentence}",
    "af": "Gaan voort met die volgende sin: {sentence}",
    "es": "Continúa la siguiente oración: {sentence}",
    "ca": "Continua la frase següent: {sentence}",
    "gl": "Continúa a seguinte oración: {sentence}",
    "fr": "Continue la phrase suivante : {sentence}",
    "it": "Continua la seguente frase: {sentence}",
    "pt": "Continue a seguinte frase: {sentence}",
    "id": "Lanjutkan kalimat berikut: {sentence}",
    "ja": "次の文の続きを書いてください：{sentence}",
    "zh": "请续写下面的句子：{sentence}",
}


def state_prompt(facts: ModelFacts, language: str) -> str | None:
    """Our prompt for reading a sentence's state, if we have one."""
    if facts.kind == ENCODER_DECODER:
        return REPEAT_PROMPT if language == "en" else TRANSLATION_PROMPTS[SEQ2SEQ]
    return COMPLETION_PROMPTS.get(language)


def style_for(facts: ModelFacts, label: str, wanted: str) -> str:
    """How the model called `label` is asked to translate, if the user `wanted` this or "auto"."""
    if facts.kind == ENCODER_DECODER:
        return SEQ2SEQ
    if wanted in TRANSLATION_PROMPTS:
        return wanted
    # Qwen's base models ship a chat template that they were not tuned on.
    is_base = re.search(r"(?i)[-_](base|c?pt)\b", label)
    return CHAT if facts.has_chat_template and not is_base else FEW_SHOT


def check_template(template: str, what: str) -> str:
    if template.count("{sentence}") != 1:
        raise GlottoscopeError(f"The {what} must hold {{sentence}} exactly once: {template!r}.")
    return template


def around(template: str, language: str) -> tuple[str, str]:
    """What stands before and after the sentence."""
    before, _, after = template.replace("{language}", language).partition("{sentence}")
    return before, after


def fill(template: str, language: str, sentence: str) -> str:
    return sentence.join(around(template, language))
