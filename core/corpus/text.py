"""What every reader starts with: a file's text, and a language for each column or file."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import CorpusError


def read_text(path: Path, encoding: str) -> str:
    """The file's text with "\\n" for every line end and no byte-order mark."""
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise CorpusError(
            f"{path.name} is not {encoding.upper()} text. Save it as UTF-8, or name its encoding "
            f"(as in --encoding cp1252 or utf-16)."
        ) from error
    except LookupError as error:
        raise CorpusError(f"There is no text encoding called {encoding!r}.") from error
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    if "\0" in text:
        raise CorpusError(
            f"{path.name} is not {encoding.upper()} text: it holds NUL bytes. Save it as UTF-8, "
            f"or name its encoding (as in --encoding utf-16-le)."
        )
    return text


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that is there only once all of it is."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            (draft := Path(scratch, "draft")).write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise CorpusError(f"Cannot write {path}: {error.strerror}.") from error


def lines_of(text: str) -> Iterator[str]:
    """Not splitlines(), which also splits at U+2028 and U+0085 and would shift a file."""
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would give it. Null and NaN are empty."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n") if "\r" in value else value
    return "" if value is None or value != value else str(value)


def refuse_repeats(labels: Mapping[str, list[str]], place: str) -> None:
    """`labels` lists the columns or files that name each language; each may have only one."""
    for tag, names in labels.items():
        if len(names) > 1:
            raise CorpusError(
                f"In {place}, {' and '.join(map(repr, names))} name the same language. Remove "
                f"one, or tell them apart with a suffix, as in {tag}-x-second."
            )
