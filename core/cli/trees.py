from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .tasks import Output, Task, runs_task

if TYPE_CHECKING:
    from ..engine.engine import Engine
    from ..structure.sentence_trees import SentenceTrees


@click.command()
@click.option("--text", required=True, help="The sentence.")
@options.model
@options.special_tokens
@options.file("--out", "Also write a row for each layer and token, as .csv, .parquet or .jsonl.")
@runs_task
def trees(engine: "Engine", out: Path | None, **settings: Any) -> Task:
    """Print one sentence's trees at every layer, as StructLens JSON."""
    from ..studies import analyses

    analysis = analyses.trees(engine, **settings)
    return Task(analysis, [Output(out, _write_heads)], lambda found: found.to_json().encode())


def _write_heads(found: "SentenceTrees", path: Path) -> None:
    from ..store.export import signed_table, write_rows

    rows = [
        {"layer": layer, "position": position, "token": token, "head": head}
        for layer, heads in zip(found.layers, found.heads.tolist(), strict=True)
        for position, (token, head) in enumerate(zip(found.tokens, heads, strict=True))
    ]
    write_rows(signed_table(rows, found.signature), path)
