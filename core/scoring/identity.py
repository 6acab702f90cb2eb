"""Which scorer a name stands for, and whether it can be had, found without loading it."""

import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ..read_only import refuse_if_read_only
from . import files
from .comet_process import check_interpreter
from .errors import ScorerError, ScorerUnavailable
from .lexical import LEXICAL
from .recipe import needs_references, read_recipe
from .ref import COMET_DA, KIWI, ScorerRef

_ALIASES = {"kiwi": KIWI, "comet": COMET_DA, KIWI.lower(): KIWI, COMET_DA.lower(): COMET_DA}


def identify_scorer(name: str, memos: Path, comet_python: str | None = None) -> ScorerRef:
    """What `name` stands for now. Raises unless it can be loaded; downloads no weights.

    `name` is chrf, bleu, ter, kiwi, comet, a Hub id with an optional `@revision`, or the path of
    a COMET checkpoint or of its model folder. The lexical scorers ignore `comet_python`.
    """
    refuse_if_read_only("look up scorers")
    name = os.path.expanduser(name.strip())
    if name.lower() in LEXICAL:
        return ScorerRef(name.lower(), version("sacrebleu"), needs_references=True)
    name, revision, listing = _find(name, memos)
    hparams = files.read_hparams(listing)
    ref = ScorerRef(name, revision, needs_references(hparams))
    if comet_python:
        interpreter, comet_version = check_interpreter(comet_python, memos)
        ref = replace(ref, comet_python=interpreter, comet_version=comet_version)
    else:
        read_recipe(ref.label, hparams)
    return _with_encoder(ref, hparams["pretrained_model"], memos)


def _find(name: str, memos: Path) -> tuple[str, str, Path]:
    """The checkpoint's canonical name, its revision and its hparams.yaml."""
    repository, _, revision = name.partition("@")
    if repository.lower() not in _ALIASES and _is_path(name):
        checkpoint = _find_checkpoint(Path(os.path.abspath(name)))
        fingerprint = files.checkpoint_fingerprint(checkpoint, memos)
        return str(checkpoint), fingerprint, checkpoint.parents[1] / files.HPARAMS
    repository = _ALIASES.get(repository.lower(), repository)
    if "/" not in repository:
        raise ScorerError(
            f"There is no scorer {name!r}. Use {', '.join(LEXICAL)}, kiwi, comet, or the Hub id or "
            f"path of a COMET checkpoint."
        )
    try:
        listing = files.fetch(repository, revision or None, files.HPARAMS)
        files.check_access(repository, listing.parent.name, files.WEIGHTS)
    except files.MissingFile as error:
        raise ScorerError(f"{error} It is not a COMET model.") from error
    return repository, listing.parent.name, listing


def _is_path(name: str) -> bool:
    written_as_path = os.path.isabs(name) or name.startswith(".") or name.endswith(".ckpt")
    return written_as_path or os.path.exists(name)


def _find_checkpoint(path: Path) -> Path:
    """Links are not followed: in the Hub's cache they lead away from hparams.yaml."""
    if not os.path.exists(path):
        raise ScorerUnavailable(f"There is no COMET checkpoint {path}.")
    if path.is_dir():
        usual = path / files.WEIGHTS
        found = [usual] if os.path.isfile(usual) else sorted(usual.parent.glob("*.ckpt"))
        if len(found) != 1:
            raise ScorerError(f"{usual.parent} holds {len(found)} .ckpt files. Give one's path.")
        path = found[0]
    if path.suffix != ".ckpt":
        raise ScorerError(f"{path} is not a COMET checkpoint. Give a .ckpt file.")
    if len(path.parents) < 2 or not os.path.isfile(path.parents[1] / files.HPARAMS):
        raise ScorerError(
            f"{path} has no {files.HPARAMS} in the folder above its own. A COMET model is a folder "
            f"with {files.HPARAMS} and {files.WEIGHTS}."
        )
    return path


def _with_encoder(ref: ScorerRef, encoder: str, memos: Path) -> ScorerRef:
    """Pin the tokenizer and configuration, which a checkpoint names but does not hold."""
    try:
        if _is_path(encoder):
            encoder = os.path.abspath(encoder)
            revision = files.encoder_fingerprint(Path(encoder), memos)
        else:
            revision = files.fetch(encoder, None, files.CONFIG).parent.name
        if not ref.comet_python:  # the package knows other kinds of tokenizer too
            files.fetch_tokenizer(encoder, revision)
    except ScorerError as error:
        raise ScorerUnavailable(f"{ref.label} needs the files of its encoder. {error}") from error
    return replace(ref, encoder=encoder, encoder_revision=revision)
