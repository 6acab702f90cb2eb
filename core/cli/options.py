"""Options that several commands share."""

from collections.abc import Callable, Iterable, Sequence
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


class Listed(click.ParamType):
    """Values with commas between them."""

    name = "list"

    def __init__(self, each: click.ParamType = click.STRING) -> None:
        self.each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        parts = [part.strip() for part in value.split(",") if part.strip()]
        if not parts:
            self.fail("it is empty.", param, ctx)
        return [self.each.convert(part, param, ctx) for part in parts]


def _by_language(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"write LANGUAGE=TEMPLATE, not {wrong[0]!r}.")
    return dict(value.split("=", 1) for value in values)


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave. The defaults of the others are the library's."""
    return {name: value for name, value in values.items() if value is not None}


def read_corpora(settings: dict[str, Any]) -> list[Path]:
    """Put the corpora in place of their names, and return their files."""
    from ..corpus import read_corpus

    files: list[Path] = []
    for name in ("corpus", "axis_corpus"):
        if settings[name] is not None:
            settings[name] = read_corpus(settings[name], encoding=settings["encoding"])
            files += settings[name].files
    return files


def check_destinations(inputs: Iterable[Path], *paths: Path | None) -> None:
    from ..store.export import check_destination

    written = [path for path in paths if path]
    for path in written:
        check_destination(path, list(inputs))
    if len({path.resolve() for path in written}) < len(written):
        raise click.UsageError("Two options name the same file to write.")


def file(name: str, help: str) -> Decorator:
    return click.option(name, type=click.Path(path_type=Path), metavar="FILE", help=help)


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
cluster = _together(
    click.option("--scheduler", metavar="tcp://HOST:PORT", help="Compute on this Dask cluster."),
    click.option(
        "--workers",
        type=click.IntRange(1),
        metavar="N",
        help="Compute in N processes on this machine, with a GPU for each if it has any.",
    ),
)
layer = click.option(
    "--layer", type=click.IntRange(0), metavar="K", help="The layer to print.  [default: middle]"
)
out = file("--out", "Write the per-sentence rows as .csv, .parquet or .jsonl.")
trust_remote_code = click.option(
    "--trust-remote-code",
    is_flag=True,
    help="Let a model run the code that comes with it, with your rights. Read that code first.",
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
    trust_remote_code,
    cache,
)
special_tokens = click.option(
    "--special-tokens/--no-special-tokens",
    default=True,
    show_default=True,
    help="Whether tokens such as BOS are in the trees. The model reads them either way.",
)
corpus = click.option(
    "--corpus",
    default="starter",
    show_default=True,
    metavar="PATH_OR_NAME",
    help="starter, flores, flores-devtest or ntrex; a table (CSV, TSV, xlsx, JSON Lines or "
    "Parquet); or a folder with a file per language.",
)
languages = click.option(
    "--languages",
    type=Listed(),
    help="As in en,de or deu_Latn,German, or a column's name.  [default: all of a file's; the "
    "papers' for flores and ntrex]",
)
sentences = _together(
    click.option("--limit", type=click.IntRange(1), metavar="N", help="The first N sentences."),
    click.option("--sample", type=click.IntRange(1), metavar="N", help="N sentences at random."),
    click.option("--seed", type=int, default=0, show_default=True, help="The seed of all draws."),
    click.option("--encoding", default="utf-8", show_default=True, help="The corpus's encoding."),
)
axes = _together(
    click.option(
        "--complexity",
        metavar="COLUMN",
        help="Stratify --sample by this column of the corpus.  [default: by words and clauses]",
    ),
    click.option(
        "--axis-corpus",
        metavar="PATH_OR_NAME",
        help="Make axes of its last 50 sentences.  [default: the corpus's last 50]",
    ),
    click.option(
        "--axis-prompt",
        "axis_prompts",
        multiple=True,
        callback=_by_language,
        metavar="LANGUAGE=TEMPLATE",
        help="The prompt around that language's axis sentences, with {sentence}. Repeatable.",
    ),
    click.option(
        "--pooling",
        type=click.Choice(["mean", "last", "all"]),
        help="A sentence's state: the mean of its own tokens (default), its last token, or the "
        "mean of all tokens, prompt included.",
    ),
)
comet_python = click.option(
    "--comet-python", metavar="PATH", help="Score through the unbabel-comet package of this Python."
)
generation = _together(
    click.option(
        "--style",
        type=click.Choice(["auto", "chat", "few-shot"]),
        help="How a decoder is asked to translate.  [default: chat for a chat model]",
    ),
    click.option("--prompt", metavar="TEMPLATE", help="With {sentence}, and {language} if wanted."),
    click.option("--system", metavar="TEXT", help="A chat model's system prompt."),
    click.option("--max-new-tokens", type=click.IntRange(1), help="[default: 200]"),
)
translation = _together(
    generation,
    click.option("--shots", type=click.IntRange(0), help="Examples for few-shot.  [default: 4]"),
    click.option(
        "--scorer",
        metavar="NAME",
        help="chrf, bleu, ter, kiwi, comet, or a COMET Hub id or checkpoint.  [default: kiwi if "
        "you have access, else chrf, with a note]",
    ),
    comet_python,
    click.option(
        "--split",
        type=click.Choice(["median", "thirds"]),
        help="How translations are parted into good and bad.  [default: median]",
    ),
)
selection = _together(
    click.option(
        "--family",
        "families",
        multiple=True,
        type=Listed(),
        help="Related languages, the best-resourced first. Repeatable.  [default: es,ca,gl and "
        "de,nl,af]",
    ),
    click.option(
        "--states",
        type=click.Choice(["auto", "corpus", "generated"]),
        help="Measure the corpus's text, or the model's own translations.  [default: the corpus "
        "if it has the languages and there are no probes]",
    ),
    click.option(
        "--threshold",
        type=float,
        help="Select layers this many standard deviations above the mean.  [default: 0.25]",
    ),
    click.option(
        "--select-by",
        type=click.Choice(["magnitude", "cosine"]),
        help="The measure that selects layers.  [default: magnitude]",
    ),
)
runs = click.option(
    "--run",
    "keys",
    multiple=True,
    type=Listed(),
    metavar="KEY",
    help="A run, by the key that `glottoscope runs` gives. Repeatable.  [default: all]",
)
