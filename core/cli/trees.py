from pathlib import Path
from typing import Any

import click

from . import options
from .progress import progress_bars


@click.command()
@click.option("--text", required=True, help="The sentence.")
@options.model
@options.special_tokens
@options.file("--out", "Also write a row for each layer and token, as .csv, .parquet or .jsonl.")
def trees(text: str, out: Path | None, **settings: Any) -> None:
    """Print one sentence's trees at every layer, as StructLens JSON."""

    from ..library import sentence_trees
    from ..store.export import check_destination, signed_table, write_rows

    if out:
        check_destination(out)
    with progress_bars() as show:
        found = sentence_trees(text=text, on_progress=show, **settings)
    click.echo(found.to_json().encode())
    if out:
        rows = [
            {"layer": layer, "position": position, "token": token, "head": head}
            for layer, heads in zip(found.layers, found.heads.tolist(), strict=True)
            for position, (token, head) in enumerate(zip(found.tokens, heads, strict=True))
        ]
        write_rows(signed_table(rows, found.signature), out)
