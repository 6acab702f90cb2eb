"""NTREX from its repository on GitHub, at one commit."""

import hashlib
import http.client
import json
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import CorpusError
from .catalogues import NTREX_CODES, NTREX_COMMIT, NTREX_SHA256
from .corpus import ID, Corpus
from .folder import DOCUMENTS, NTREX_TEXTS, parallel_lines
from .languages import parse_language, shortest_tags
from .published import GEOMETRY_LANGUAGES, Published, papers_first
from .text import write_whole

NAME = "ntrex"
FILES = f"https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/{NTREX_COMMIT}"
LISTING = f"https://api.github.com/repos/MicrosoftTranslator/NTREX/git/trees/{NTREX_COMMIT}"
_BLOBS = "blobs.json"
_TIMEOUT = 30
_LARGEST = 10_000_000  # its files are under 2 MB
_ADVICE = "Try again, or give the folder of a clone of github.com/MicrosoftTranslator/NTREX."


@dataclass(frozen=True)
class Ntrex(Published):
    """A file is checked whenever it is read: against our SHA-256 of it if we have one, or else
    against the Git blob id that GitHub lists for it in that commit."""

    usual = ("en", "de", "ja", "zh", "id", *GEOMETRY_LANGUAGES)

    @property
    def name(self) -> str:
        return "NTREX"

    @property
    def codes(self) -> Mapping[str, str]:
        return _codes()

    def stored(self, code: str) -> Path | None:
        whole = all(_is_whole(file, _stored_bytes(file)) for file in (DOCUMENTS, code))
        return _folder() / code if whole else None

    def fetch(self, code: str) -> Path:
        if Path(code).name not in NTREX_SHA256 and code not in _blob_ids():
            _fetch_blob_ids()
        for file in (DOCUMENTS, code):
            if not _is_whole(file, _stored_bytes(file)):
                content = _download(f"{FILES}/{file}")
                if not _is_whole(file, content):
                    raise CorpusError(
                        f"The download of {file} does not match its checksum, and was not kept. "
                        f"{_ADVICE}"
                    )
                write_whole(_folder() / file, content)
        return _folder() / code

    def join(self, files: Mapping[str, Path]) -> Corpus:
        ids = _folder() / DOCUMENTS
        lines = parallel_lines([*files.values(), ids], "utf-8", self.name)
        cells = {path: tuple(line.strip() or None for line in own) for path, own in lines.items()}
        texts = {tag: cells[path] for tag, path in files.items()}
        rows = tuple(range(len(cells[ids])))
        columns = {ID: tuple(map(str, rows))}
        return Corpus(self.name, texts, rows, cells[ids], columns, files=tuple(lines))


@cache
def _codes() -> dict[str, str]:
    """A language's code is its path in the repository."""
    tags = ["en", *(parse_language(code) or code for code in NTREX_CODES), "es-x-ref2"]
    names = ["src.eng", *(f"ref.{code}" for code in NTREX_CODES), "ref-2.spa"]
    return papers_first(shortest_tags(tags), [f"{NTREX_TEXTS}/newstest2019-{n}.txt" for n in names])


def _folder() -> Path:
    """Beside the models that the Hub's client keeps, so that all caches of results share it."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "glottoscope", NAME, NTREX_COMMIT)


def _stored_bytes(file: str) -> bytes:
    try:
        return (_folder() / file).read_bytes()
    except OSError:
        return b""


def _is_whole(file: str, content: bytes) -> bool:
    if ours := NTREX_SHA256.get(Path(file).name):
        return hashlib.sha256(content).hexdigest() == ours
    blob = b"blob %d\0%b" % (len(content), content)
    return hashlib.sha1(blob).hexdigest() == _blob_ids().get(file)


def _blob_ids() -> dict[str, str]:
    return _parsed_listing(_stored_bytes(_BLOBS))


def _parsed_listing(content: bytes) -> dict[str, str]:
    try:
        return {entry["path"]: entry["sha"] for entry in json.loads(content)["tree"]}
    except (ValueError, LookupError, TypeError):
        return {}


def _fetch_blob_ids() -> None:
    content = _download(f"{LISTING}?recursive=1")
    if not _parsed_listing(content):
        raise CorpusError(f"GitHub's list of NTREX's checksums did not come whole. {_ADVICE}")
    write_whole(_folder() / _BLOBS, content)


def _download(url: str) -> bytes:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise CorpusError(f"Cannot download {url}, as HF_HUB_OFFLINE is set.")
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT) as response:
            return response.read(_LARGEST)
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise CorpusError(f"Cannot download {url}: {reason}. {_ADVICE}") from error
