"""What the names of a folder's files say: their language, and their split."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ..errors import CorpusError
from .covost import covost_languages
from .languages import parse_language
from .records import JSON_LINES, PARQUET
from .text import refuse_repeats

SPLITS = ("dev", "devtest", "test", "train")  # of several, the first is read
_RECORDS = (*JSON_LINES, PARQUET)
_NOT_TEXT = (".csv", ".tsv", ".xls", ".xlsx", ".md", ".bib", ".zip", ".bak", *_RECORDS)
_FLORES_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


def names_split(path: Path) -> bool:
    """Whether `path` is no file, but stands for such as data/test.en and data/test.de."""
    return path.name in SPLITS and any(_split_of(p) == path.name for p in path.parent.glob("*"))


def listing(folder: Path, split: str | None) -> tuple[list[Path], list[str]]:
    """The files of one split, and a remark if there are others."""
    paths = _files(folder)
    splits = {name: [p for p in paths if _split_of(p) == name] for name in SPLITS}
    if not any(text_language(p) or record_language(p) or covost_languages(p) for p in paths):
        splits = {name: _files(folder / name) for name in SPLITS if (folder / name).is_dir()}
    elif not split and sum(map(bool, splits.values())) < 2:
        return paths, []
    present = [name for name, files in splits.items() if files]
    if split or not present:
        return splits.get(split or "", paths), []
    remark = f"The split {present[0]} was read. For another, give {folder / present[-1]}."
    return splits[present[0]], [remark] if present[1:] else []


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    except OSError as error:
        raise CorpusError(f"Cannot read {folder}: {error.strerror}.") from error


def _split_of(path: Path) -> str | None:
    return next((part for part in path.name.split(".") if part in SPLITS), None)


def looks_like_flores(path: Path) -> bool:
    """As dev/deu_Latn.jsonl, deu_Latn.dev and dev.deu_Latn do."""
    return bool(_FLORES_CODE.search(path.name) and (_split_of(path) or path.parent.name in SPLITS))


def record_language(path: Path) -> str | None:
    return _language_in(path.stem) if path.suffix.lower() in _RECORDS else None


def text_language(path: Path) -> str | None:
    if path.suffix.lower() in _NOT_TEXT:  # some are also languages' codes
        return None
    bare = path.suffix.lower() == ".txt" or path.suffix[1:] in SPLITS
    return _language_in(path.stem if bare else path.name)


def _language_in(name: str) -> str | None:
    start, _, last = name.rpartition(".")
    tag = parse_language(last)
    second = re.search(r"-ref-(\d)$", start)  # NTREX has a second Spanish reference
    return f"{tag}-x-ref{second[1]}" if tag and second else tag


def by_language(tags: Mapping[Path, str | None], name: str) -> dict[str, Path]:
    labels = defaultdict(list)
    for path, tag in tags.items():
        if tag:
            labels[tag].append(path.name)
    refuse_repeats(labels, name)
    return {tag: path for path, tag in tags.items() if tag}
