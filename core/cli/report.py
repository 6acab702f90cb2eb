"""Taking stored runs away, as an HTML report or as LaTeX tables."""

from pathlib import Path

import click

from . import options


@click.command()
@click.argument("file", type=click.Path(path_type=Path), default="report.html")
@options.runs
@click.option(
    "--sentences",
    type=click.IntRange(0),
    metavar="N",
    help="Add the trees and translations of each run's first N sentences. With 0 the report "
    "holds no text of any corpus.  [default: 10]",
)
@click.option("--title", help="Its heading.")
@options.cache
def report(file: Path, keys: tuple[list[str], ...], cache: Path | None, **more: object) -> None:
    """Write stored runs as one HTML FILE (report.html) that opens offline."""
    from ..stored import write_report

    write_report(file, _named(keys), cache=cache, **options.given(more))
    click.echo(f"Wrote {file}.", err=True)


@click.command()
@options.runs
@options.file("--out", "Write them to this .tex file.  [default: standard output]")
@options.cache
def tables(keys: tuple[list[str], ...], out: Path | None, cache: Path | None) -> None:
    """Give the papers' tables as LaTeX, from stored runs."""
    from ..store.export import check_destination, replacing
    from ..stored import latex_tables

    if out:
        check_destination(out, suffixes=[".tex"])
    text = latex_tables(_named(keys), cache=cache)
    if out:
        with replacing(out) as draft:
            draft.write_text(text, "utf-8")
    else:
        click.echo(text, nl=False)


def _named(keys: tuple[list[str], ...]) -> list[str] | None:
    return [key for each in keys for key in each] or None
