"""Links that a user brings or takes away, as files in Pharaoh format.

For two languages that is one file. For any number it is a folder with a file such as `en-de.links`
for each pair.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import pyarrow as pa

from ...engine.work import Rows, Stage, StaysHere
from ...errors import GlottoscopeError
from ...keys import content_key
from ...models.host import ModelHost
from ...store import Store
from ...store.export import replacing
from ...store.schema import LINKS
from ...store.words import link_rows, with_links
from ...words.links import Links, one_to_one
from ...words.pharaoh import pharaoh_text, read_pharaoh
from .pairing import TRANSLATION, Pair, WordPairing

Lines = Sequence[Links]  # one for each chosen sentence


@dataclass(frozen=True)
class OwnLinks(StaysHere):
    """The step that stores a user's links, and its own unit. A stored run has only their `key`."""

    model: ClassVar[None] = None
    items: ClassVar[int] = 1
    cost: ClassVar[int] = 1
    pairing: WordPairing
    key: str
    lines: Mapping[Pair, Lines] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path, pairing: WordPairing) -> Self:
        _refuse_one_file(path, pairing)
        given = {pair: _read_pair(path, pair, pairing) for pair in pairing.pairs}
        lines = {pair: [one_to_one(links) for links in own] for pair, own in given.items()}
        total, kept = (sum(len(x) for own in d.values() for x in own) for d in (given, lines))
        note = (
            f"Of the {total:,} links in {path.name}, {total - kept:,} are left out, because only "
            f"words with exactly one link can be compared."
        )
        content = [(pair, pharaoh_text(own)) for pair, own in lines.items()]
        return cls(pairing, content_key("links", content), lines, [note] * (kept < total))

    def record(self) -> Rows:
        return {}

    def pairs(self, pair: Pair) -> pa.Table:
        """As `LinkStep.pairs`. A line's links are its own, even if its text is another's too."""
        rows = self.pairing.of_pair(pair, (TRANSLATION,)).drop_columns(["words_a", "words_b"])
        for name, tag in zip(("words_a", "words_b"), pair, strict=True):
            keys = [f"{row}:{tag}" for row in rows["row"].to_pylist()]
            rows = rows.append_column(name, pa.array(keys, pa.string()))
        return rows.append_column("aligner", pa.repeat(self.key, len(rows)))

    def plan(self, store: Store, host: ModelHost) -> list[Stage]:
        stored = (with_links(store, self.pairs(pair)) for pair in self.pairing.pairs)
        if not any(rows["linked_a"].null_count for rows in stored):
            return []
        if not self.lines:
            raise GlottoscopeError(
                "This run's own links are not stored. Run it again with --links."
            )
        return [Stage("own links", 1, 1, lambda: [self])]

    def run(self, host: ModelHost) -> Rows:
        parts = []
        for pair, lines in self.lines.items():
            rows = self.pairs(pair)
            parts.append(link_rows(rows, [lines[row] for row in rows["row"].to_pylist()]))
        return {LINKS: pa.concat_tables(parts)}


def check_links_destination(path: Path, pairing: WordPairing, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any long work, a place where the links cannot or must not be written."""
    _refuse_one_file(path, pairing)
    if not path.parent.is_dir():
        raise GlottoscopeError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_file() and any(map(path.samefile, inputs)):
        raise GlottoscopeError(f"Will not write {path}: it is the corpus.")


def write_links(path: Path, pairing: WordPairing, lines: Mapping[Pair, Lines]) -> None:
    """A folder also gets each pair's words, as `a b ||| x y`, which other aligners can read."""
    check_links_destination(path, pairing, pairing.corpus.files)
    files = {}
    for pair, own in lines.items():
        if _is_folder(path):
            files[_file(path, pair).with_suffix(".words")] = _words(pair, pairing)
        files[_file(path, pair) if _is_folder(path) else path] = pharaoh_text(own)
    for file, content in files.items():
        try:
            file.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise GlottoscopeError(f"Cannot write {path}: {error.strerror}.") from error
        with replacing(file) as draft:
            draft.write_text(content, "utf-8", newline="\n")


def _is_folder(path: Path) -> bool:
    """A name that is not there yet is a folder's if it has no extension."""
    return path.is_dir() if path.exists() else not path.suffix


def _file(folder: Path, pair: Pair) -> Path:
    return folder / f"{'-'.join(pair)}.links"


def _refuse_one_file(path: Path, pairing: WordPairing) -> None:
    if not pairing.pairs:
        raise GlottoscopeError("Links take two or more languages.")
    if len(pairing.pairs) > 1 and not _is_folder(path):
        raise GlottoscopeError(
            f"The file {path} can hold the links of only one pair of languages. Name a folder, "
            f"with a file such as {_file(path, pairing.pairs[0]).name} for each pair."
        )


def _read_pair(path: Path, pair: Pair, pairing: WordPairing) -> Lines:
    turned = not _file(path, pair).exists() and _file(path, pair[::-1]).exists()
    pair, rows = pair[::-1] if turned else pair, range(len(pairing.corpus))
    a, b = ([len(_cut(pairing, tag, row)) for row in rows] for tag in pair)
    lines = read_pharaoh(_file(path, pair) if path.is_dir() else path, [*zip(a, b, strict=True)])
    return [links[:, ::-1] for links in lines] if turned else lines


def _cut(pairing: WordPairing, language: str, row: int) -> list[str]:
    own = pairing.worded(language, row)
    return own.words if own else []


def _words(pair: Pair, pairing: WordPairing) -> str:
    def side(tag: str, row: int) -> str:
        return " ".join("_".join(word.split()) for word in _cut(pairing, tag, row))

    rows = range(len(pairing.corpus))
    return "".join(f"{side(pair[0], row)} ||| {side(pair[1], row)}\n" for row in rows)
