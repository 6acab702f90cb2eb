"""Reading a folder with a text file per language and a sentence per line."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from .corpus import Corpus
from .languages import parse_language
from .text import read_text, refuse_repeats

_NTREX_TEXTS = "NTREX-128"
_DOCUMENTS = "DOCUMENT_IDS.tsv"


def read_folder(folder: Path, encoding: str) -> Corpus:
    if (folder / _NTREX_TEXTS).is_dir():
        folder /= _NTREX_TEXTS
    files, ignored = _language_files(folder)
    paths = list(files.values())
    # NTREX keeps its document ids one folder above its texts.
    above = [folder.parent] if folder.name == _NTREX_TEXTS else []
    ids = next((p / _DOCUMENTS for p in [folder, *above] if (p / _DOCUMENTS).is_file()), None)
    lines = _parallel_lines([*paths, ids] if ids else paths, encoding)

    columns = {tag: lines[path] for tag, path in files.items()}
    corpus = Corpus.from_columns(folder.name, columns, lines[ids] if ids else None)
    remark = f"Files not read, as their names give no language: {', '.join(ignored)}."
    return replace(corpus, remarks=(remark,) if ignored else (), files=tuple(lines))


def _language_files(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The file of each language, and the names of the text files that have none."""
    try:
        paths = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    except OSError as error:
        raise CorpusError(f"Cannot read {folder}: {error.strerror}.") from error
    texts = {p: _language_in(p.stem) for p in paths if p.suffix.lower() == ".txt"}
    named = texts if any(texts.values()) else {p: _language_in(p.name) for p in paths}
    labels = defaultdict(list)
    for path, tag in named.items():
        if tag:
            labels[tag].append(path.name)
    if not labels:
        raise CorpusError(
            f"{folder} has no text files named by language, such as de.txt, news.deu.txt or "
            f"news.de. For a CSV corpus, give the file."
        )
    refuse_repeats(labels, folder.name)
    ignored = [path.name for path in texts if not named[path]]
    return {tag: folder / name for tag, (name,) in labels.items()}, ignored


def _language_in(name: str) -> str | None:
    start, _, last = name.rpartition(".")
    if last.lower() in ("csv", "tsv"):  # Tsuvan's code, too
        return None
    tag = parse_language(last)
    second = re.search(r"-ref-(\d)$", start)  # NTREX has a second Spanish reference
    return f"{tag}-x-ref{second[1]}" if tag and second else tag


def _parallel_lines(paths: list[Path], encoding: str) -> dict[Path, list[str]]:
    """Each file's lines, all equally many. Blank lines after the last sentence do not count."""
    texts = {path: read_text(path, encoding) for path in paths}
    # Not splitlines(), which also splits at U+2028 and U+0085 and would shift a file.
    lines = {path: text.removesuffix("\n").split("\n") for path, text in texts.items()}
    filled = {path: text.rstrip().count("\n") + 1 for path, text in texts.items()}
    longest = max(paths, key=filled.__getitem__)
    count = filled[longest]
    if short := [f"{p.name} has {len(lines[p]):,}" for p in paths if len(lines[p]) < count]:
        raise CorpusError(
            f"The files are of unequal length, so their sentences cannot be aligned: "
            f"{longest.name} has {count:,} lines, but {', '.join(short[:3])}"
            + (f", and {len(short) - 3} more are short too." if len(short) > 3 else ".")
        )
    return {path: found[:count] for path, found in lines.items()}
