"""Reading a folder with a file per language."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from . import headers
from .catalogues import FLORES_TERMS
from .corpus import Corpus
from .covost import covost_languages, read_covost
from .headers import Column, find
from .languages import column_tag, parse_language
from .layouts import corpus_of, long_corpus
from .limits import check_cells, check_files, check_sentences
from .records import JSON_LINES, PARQUET, record_columns
from .text import lines_of, read_text, refuse_repeats

NTREX_TEXTS = "NTREX-128"
DOCUMENTS = "DOCUMENT_IDS.tsv"
_SPLITS = ("dev", "devtest", "test", "train")  # of several, the first is read
_RECORDS = (*JSON_LINES, PARQUET)
_NOT_TEXT = (".csv", ".tsv", ".xls", ".xlsx", ".md", ".bib", ".zip", ".bak", *_RECORDS)
_FLORES_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")


def read_folder(
    folder: Path, encoding: str, wanted: Collection[str] = (), split: str | None = None
) -> Corpus:
    """`split` chooses among files such as dev.en and test.en."""
    if (folder / NTREX_TEXTS).is_dir():
        folder /= NTREX_TEXTS
    paths, remarks = _listing(folder, split)
    if covost := [path for path in paths if covost_languages(path)]:
        check_files(covost, folder.name)
        corpus = read_covost(covost, encoding)
    elif any(map(text_language, paths)) or not any(map(_record_language, paths)):
        corpus = _read_texts(folder, paths, encoding, wanted)
    else:
        files = _by_language({path: _record_language(path) for path in paths}, folder.name)
        corpus = read_records(folder.name, files, encoding)
    name = corpus.name
    if corpus.files[0].parent.name in _SPLITS or split:
        root = folder.parent if folder.name in _SPLITS else folder
        name = f"{root.name}/{split or corpus.files[0].parent.name}"
    is_flores = any(_FLORES_CODE.search(p.name) and _split_of(p, True) for p in corpus.files)
    return replace(
        corpus,
        name=corpus.name if folder.name in _SPLITS and not is_flores else name,
        remarks=(*corpus.remarks, *remarks),
        restriction=FLORES_TERMS if is_flores else corpus.restriction,
    )


def names_split(path: Path) -> bool:
    """Whether `path` is no file, but stands for such as data/test.en and data/test.de."""
    return path.name in _SPLITS and any(_split_of(p) == path.name for p in path.parent.glob("*"))


def _listing(folder: Path, split: str | None) -> tuple[list[Path], list[str]]:
    """The files of one split, and a remark if there are others."""
    paths = _files(folder)
    splits = {name: [p for p in paths if _split_of(p) == name] for name in _SPLITS}
    if not any(text_language(p) or _record_language(p) or covost_languages(p) for p in paths):
        splits = {name: _files(folder / name) for name in _SPLITS if (folder / name).is_dir()}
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


def _split_of(path: Path, or_folder: bool = False) -> str | None:
    parts = [*path.name.split("."), *[path.parent.name] * or_folder]
    return next((part for part in parts if part in _SPLITS), None)


def _record_language(path: Path) -> str | None:
    return _language_in(path.stem) if path.suffix.lower() in _RECORDS else None


def text_language(path: Path) -> str | None:
    if path.suffix.lower() in _NOT_TEXT:  # some are also languages' codes
        return None
    bare = path.suffix.lower() == ".txt" or path.suffix[1:] in _SPLITS
    return _language_in(path.stem if bare else path.name)


def _language_in(name: str) -> str | None:
    start, _, last = name.rpartition(".")
    tag = parse_language(last)
    second = re.search(r"-ref-(\d)$", start)  # NTREX has a second Spanish reference
    return f"{tag}-x-ref{second[1]}" if tag and second else tag


def _by_language(tags: Mapping[Path, str | None], name: str) -> dict[str, Path]:
    labels = defaultdict(list)
    for path, tag in tags.items():
        if tag:
            labels[tag].append(path.name)
    refuse_repeats(labels, name)
    return {tag: path for path, tag in tags.items() if tag}


def _read_texts(
    folder: Path, paths: Sequence[Path], encoding: str, wanted: Collection[str]
) -> Corpus:
    texts = [path for path in paths if path.suffix.lower() == ".txt"]
    considered = texts if any(map(text_language, texts)) else paths
    files = _by_language({path: text_language(path) for path in considered}, folder.name)
    unnamed = {path.stem.rpartition(".")[2]: path for path in texts if not text_language(path)}
    asked = set(map(column_tag, wanted))
    chosen = {label: path for label, path in unnamed.items() if column_tag(label) in asked}
    if not files and not chosen:
        raise CorpusError(
            f"{folder} has no text files named by language, such as de.txt, news.deu.txt or "
            f"news.de. For a table, give the file."
        )
    read = [*files.values(), *chosen.values()]
    # NTREX keeps its document ids one folder above its texts.
    above = [folder.parent] if folder.name == NTREX_TEXTS else []
    ids = next((p / DOCUMENTS for p in [folder, *above] if (p / DOCUMENTS).is_file()), None)
    lines = parallel_lines([*read, ids] if ids else read, encoding, folder.name)
    count = len(lines[read[0]])
    for path in {*unnamed.values()} - {*lines}:
        with suppress(CorpusError):  # a README, say
            check_files([*lines, path], folder.name)
            if len(own := read_text(path, encoding).removesuffix("\n").split("\n")) == count:
                lines[path] = own
    corpus = corpus_of(
        folder.name,
        {tag: lines[path] for tag, path in files.items()},
        lines[ids] if ids else _flores_articles(read[0].parent, count),
        {label: lines[path] for label, path in unnamed.items() if path in lines},
        wanted,
    )
    ignored = [path.name for path in unnamed.values() if path not in lines]
    remark = f"Files not read, as their names give no language: {', '.join(ignored)}."
    remarks = (*corpus.unread_remarks(), *[remark] * bool(ignored))
    return replace(corpus, remarks=remarks, files=tuple(lines))


def _flores_articles(folder: Path, count: int) -> list[str] | None:
    """FLORES-200 keeps each sentence's URL, in the first column, beside the split's folder."""
    path = folder.with_name(f"metadata_{folder.name}.tsv") if folder.name in _SPLITS else None
    if not (path and path.is_file()):
        return None
    cells = [line.partition("\t")[0] for line in lines_of(read_text(path, "utf-8"))]
    return cells[1:] if len(cells) == count + 1 and cells[0].lower() == "url" else None


def parallel_lines(paths: Sequence[Path], encoding: str, name: str) -> dict[Path, list[str]]:
    """Each file's lines, all equally many. Blank lines after the last sentence do not count."""
    check_files(paths, name)
    texts, filled = {}, {}
    for path in paths:
        texts[path] = read_text(path, encoding)
        filled[path] = texts[path].rstrip().count("\n") + 1
        check_sentences(filled[path], path.name)
    longest = max(paths, key=filled.__getitem__)
    count = filled[longest]
    check_cells(count * len(paths), name)
    # Not splitlines(), which also splits at U+2028 and U+0085 and would shift a file.
    lines = {path: texts.pop(path).removesuffix("\n").split("\n", count) for path in paths}
    if short := [f"{p.name} has {len(lines[p]):,}" for p in paths if len(lines[p]) < count]:
        raise CorpusError(
            f"The files are of unequal length, so their sentences cannot be aligned: "
            f"{longest.name} has {count:,} lines, but {', '.join(short[:3])}"
            + (f", and {len(short) - 3} more are short too." if len(short) > 3 else ".")
        )
    return {path: found[:count] for path, found in lines.items()}


def read_records(name: str, files: Mapping[str, Path], encoding: str) -> Corpus:
    """A JSON Lines or Parquet file per language, joined on `id`, as FLORES+ is published."""
    check_files(files.values(), name)
    joined: dict[str, list[str]] = {"id": [], "language": [], "text": [], "document": []}
    roles = {"id": headers.ID, "text": headers.TEXT, "document": (*headers.DOCUMENT, "url")}
    is_flores = False
    for tag, path in files.items():
        columns = record_columns(path, encoding)
        labels = [column.label for column in columns]
        places = {label: find(labels, role) for label, role in roles.items()}
        if places["id"] is None or places["text"] is None:
            raise CorpusError(f"{path.name} needs the fields id and text, as in FLORES+.")
        count = len(columns[0].cells)
        joined["language"] += [tag] * count
        for label, place in places.items():
            joined[label] += [""] * count if place is None else columns[place].cells
        check_cells(len(joined["id"]), name)
        is_flores |= "iso_639_3" in labels
    corpus = long_corpus(name, [Column(*column) for column in joined.items()])
    return replace(corpus, files=tuple(files.values()), restriction=FLORES_TERMS * is_flores)
