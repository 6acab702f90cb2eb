import json
import logging
from pathlib import Path
from typing import Any

import click

from . import options


@click.command()
@click.argument("source", metavar="[PATH_OR_NAME]", default="starter")
@options.languages
@options.sentences
@options.out
@click.option("--cache", hidden=True, expose_value=False)  # scripts pass it to every command
def corpus(source: str, encoding: str, out: Path | None, **choice: Any) -> None:
    """Show what was read: a JSON object for each sentence, from language to text.

    A corpus is starter, flores, flores-devtest, ntrex or pud; a file (CSV, TSV, xlsx, JSON Lines,
    Parquet, TMX or CoNLL-U); or a folder with a file per language.
    """
    from ..corpus import read_corpus

    chosen = read_corpus(source, encoding=encoding, languages=choice["languages"]).select(**choice)
    for note in chosen.notes():
        logging.getLogger("glottoscope").warning(note)
    if out:
        import pyarrow as pa

        from ..store.export import check_destination, write_rows

        check_destination(out, chosen.files)
        write_rows(pa.table({t: pa.array(c, pa.string()) for t, c in chosen.texts.items()}), out)
        return
    for row in zip(*chosen.texts.values(), strict=True):
        line = json.dumps(dict(zip(chosen.languages, row, strict=True)), ensure_ascii=False)
        # Some readers of JSON Lines take these for line ends.
        click.echo(line.translate({c: f"\\u{c:04x}" for c in (0x85, 0x2028, 0x2029)}).encode())
