"""What every reader starts with: a file's text, and a language for each column or file."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import CorpusError


def read_text(path: Path, encoding: str) -> str:
    """The file's text with "\\n" for every line end and no byte-order mark."""
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise CorpusError(
            f"{path.name} is not {encoding.upper()} text. Save it as UTF-8, or name its encoding "
            f"(as in --encoding cp1252)."
        ) from error
    except LookupError as error:
        raise CorpusError(f"There is no text encoding called {encoding!r}.") from error
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    if "\0" in text:
        raise CorpusError(f"{path.name} is not {encoding.upper()} text: it holds NUL bytes.")
    return text


def refuse_repeats(labels: Mapping[str, list[str]], place: str) -> None:
    """`labels` lists the columns or files that name each language; each may have only one."""
    for tag, names in labels.items():
        if len(names) > 1:
            raise CorpusError(
                f"In {place}, {' and '.join(map(repr, names))} name the same language. Remove "
                f"one, or tell them apart with a suffix, as in {tag}-x-second."
            )
