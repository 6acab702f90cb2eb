"""Content keys: the names under which results are stored."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

_JSON = json.JSONEncoder(sort_keys=True)


def content_key(*parts: object) -> str:
    """128 bits, in hex, that change whenever any of the JSON-serialisable `parts` does."""
    return bytes_key(_JSON.encode(parts).encode())


def bytes_key(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def file_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_stamp(files: Iterable[Path]) -> str:
    """A key of their sizes, times and inodes, which shows a change without reading them."""
    stats = {str(path): path.stat() for path in files}
    return content_key(
        {path: (s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for path, s in stats.items()}
    )
