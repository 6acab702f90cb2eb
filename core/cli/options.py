"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..models.devices import DTYPES
from ..models.presets import DEFAULT_MODEL, RECOMMENDED_MODEL

Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _split(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    if names := [name.strip() for name in text.split(",") if name.strip()]:
        return names
    raise click.BadParameter("it names no language.")


cache = click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where results are kept.  [default: $GLOTTOSCOPE_CACHE, else cache/ in a clone, else "
    "your data folder]",
)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, mps, cuda or cuda:N."
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the per-sentence rows as .csv, .parquet or .jsonl.",
)
model = _together(
    click.option(
        "--model",
        default=DEFAULT_MODEL,
        show_default=True,
        help=f"A Hub id, optionally with @revision, or a folder. {RECOMMENDED_MODEL} is small and "
        "multilingual.",
    ),
    device,
    click.option(
        "--dtype",
        type=click.Choice(["auto", *DTYPES]),
        default="auto",
        help="[default: float32 on a CPU, bfloat16 on a GPU that has it]",
    ),
    click.option(
        "--special-tokens/--no-special-tokens",
        default=True,
        show_default=True,
        help="Whether tokens such as BOS are in the trees. The model reads them either way.",
    ),
    cache,
)
sentences = _together(
    click.option(
        "--languages",
        callback=_split,
        metavar="LIST",
        help="As in en,de or deu_Latn,German.  [default: all]",
    ),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="The first N sentences."),
    click.option("--sample", type=click.IntRange(1), metavar="N", help="N sentences at random."),
    click.option("--seed", type=int, default=0, show_default=True, help="The seed of --sample."),
    click.option("--encoding", default="utf-8", show_default=True, help="The corpus's encoding."),
)
