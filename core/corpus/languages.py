"""From the many ways to name a language to one BCP 47 tag."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from langcodes import Language, LanguageTagError, standardize_tag

from ..errors import CorpusError

# Names and FLORES+ codes that the language registries lack or spell otherwise.
_NAMES = {"oc-aranes": "Aranese", "ca-valencia": "Valencian", "kac": "Jinghpaw"}
_ALIASES = {name.lower(): tag for tag, name in _NAMES.items()} | {
    "oci-latn-aran1260": "oc-aranes",
    "cat-latn-vale1252": "ca-valencia",
    "nob-latn-radical": "nb-x-radical",
    "kor-hang": "ko",
    "jingpho": "kac",
    "mandarin chinese": "zh",
    "bahasa indonesia": "id",
}
# ISO 639-3 gives these to languages, but in a header or file name they mean something else.
# With a script (`src_Latn`) they are read as languages.
_NOT_LANGUAGES = frozenset(
    {"all", "alt", "dev", "doc", "key", "len", "log", "new", "num", "old", "out", "raw", "row"}
    | {"seg", "set", "sid", "src", "tag", "tgt", "tmp", "trg", "txt", "uid", "url", "val"}
)
_NOT_NAMES = frozenset({"label", "male", "pinyin"})
# A macrolanguage's main member takes its tag (`cmn` is `zh`). Akan and Mandingo each have two.
_KEPT_APART = frozenset({"tw", "fat", "mnk", "emk"})
_MOST_NAMED = 30


@cache
def parse_language(name: str) -> str | None:
    """The tag for a code (`de`, `deu`, `deu_Latn`) or name (`German`), without a default script."""
    name = name.strip()
    code = name.lower().replace("_", "-")
    if code in _NOT_LANGUAGES:
        return None
    language = _from_code(_ALIASES.get(code, code)) or _from_name(name)
    if language is None:
        return None
    language = Language.get(standardize_tag(language, macro=language.language not in _KEPT_APART))
    without_script = language.update_dict({"script": None})
    return str(without_script if without_script.maximize() == language.maximize() else language)


def _from_code(code: str) -> Language | None:
    try:
        language = Language.get(code)
    except LanguageTagError:
        return None
    # FLORES+ adds Glottocodes as variants, which the registry does not list.
    variants = [v for v in language.variants or [] if not re.fullmatch(r"[a-z]{4}\d{4}", v)]
    known = language.update_dict({"variants": variants or None}).is_valid()
    return language if known and language.language and not language.extlangs else None


def _from_name(name: str) -> Language | None:
    if bracketed := re.fullmatch(r"(.+?)\s*\((.+)\)", name):
        language, detail = bracketed.groups()
        if (tag := parse_language(language)) and tag == parse_language(detail):
            return Language.get(tag)  # "German (de)"
        name = f"{detail} {language}"  # "Chinese (Traditional)"
    words = re.split(r"[\s_-]+", name)
    found, shorter = (_find(" ".join(part)) for part in (words, words[:-1]))
    # langcodes settles for a prefix, and would read "German notes" as German.
    if found is None or found == shorter or name.lower() in _NOT_NAMES:
        return None
    # It would also read "Remarks" as Rema. Only a major language may have an ending: "Laotian".
    is_whole = found != _find(name[:-1]) or name.lower() == found.display_name().lower()
    return found if is_whole or len(found.language or "") == 2 else None


def _find(name: str) -> Language | None:
    try:
        return Language.find(name, "en") if name else None
    except LookupError:
        return None


@cache
def column_tag(label: str) -> str:
    """What stands for a tag where a column names no language: "Swiss dialect" is `swiss_dialect`.

    It has no punctuation that a list, a pair or a page could take for its own.
    """
    name = re.sub(r"[\s!-,./:-@\[-`{-~]+", "_", label.lower()).strip("_") or "column"
    return f"x-{name}" if _is_tag(name) and not name.startswith("x-") else name


def _is_tag(name: str) -> bool:
    return name == "und" or name in _NOT_LANGUAGES or parse_language(name) is not None


def language_of(tag: str) -> Language:
    """The undetermined language for a column's name, though `my_dialect` looks like Burmese."""
    try:
        return Language.get(tag if _is_tag(tag) else "und")
    except LanguageTagError:
        return Language.get("und")


def shortest_tags(tags: Sequence[str]) -> list[str]:
    """Drop each implied region (`zh-CN` is `zh`), unless it alone tells two of `tags` apart."""
    short = []
    for tag in tags:
        language = language_of(tag)
        bare = language.update_dict({"territory": None})
        implied = language.language and bare.maximize() == language.maximize()
        short.append(str(bare) if implied else tag)
    uses = Counter(short)
    return [s if uses[s] == 1 else tag for s, tag in zip(short, tags, strict=True)]


def find_language(name: str, present: Sequence[str], *, exact: bool = False) -> str | None:
    """The tag among `present` that `name` means.

    Unless it must be `exact`, `en` is `en-GB` where that is the only English.
    """
    if name in present:
        return name
    tag = parse_language(name)
    if tag is None:
        return column_tag(name) if column_tag(name) in present else None
    asked = Language.get(tag)
    full = {p: own.maximize() for p in present if (own := language_of(p)).language}
    if same := [p for p in full if full[p] == asked.maximize()]:
        return tag if tag in same else same[0]
    anywhere = {"territory": None}
    wanted = asked.maximize().update_dict(anywhere)
    regional = [p for p in full if full[p].update_dict(anywhere) == wanted]
    return regional[0] if len(regional) == 1 and not (exact or asked.territory) else None


def match_language(name: str, present: Sequence[str]) -> str:
    """As `find_language`, but an absent language is an error."""
    if tag := find_language(name, present):
        return tag
    named = len(present) <= _MOST_NAMED
    listed = [f"{t} ({language_name(t)})" if named and _is_tag(t) else t for t in present]
    raise CorpusError(f"The corpus has no language {name!r}. It has: {', '.join(listed)}.")


@cache
def language_name(tag: str) -> str:
    """The English name for a tag. A column's name is its own."""
    if tag in _NAMES or tag.startswith("x-") or not _is_tag(tag):
        return _NAMES.get(tag, tag)
    language = Language.get(tag)
    detail = language.private or "-".join(language.variants or [])
    return f"{language.display_name()} ({detail})" if detail else language.display_name()
