"""Which weights a model's name stands for, found without loading them."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ModelError
from ..keys import content_key, file_key, files_stamp
from ..methods import Methods
from ..read_only import refuse_if_read_only
from .memo import remember

_MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".spm", ".txt", ".tiktoken", ".jinja"}
_HUB_TIMEOUT = 3
# Ends the revision of a model that runs its own code, whose results may differ from stock ones.
_OWN_CODE = "+code"


@dataclass(frozen=True)
class ModelRef:
    """Exactly one set of weights and its tokenizer, in one precision.

    `methods` are those that its results are keyed by: today's, unless it comes from a stored run.
    """

    name: str  # a Hub id, or the absolute path of a folder
    revision: str  # the Hub commit, or the folder's fingerprint
    dtype: str
    stamp: str = field(default="", compare=False)  # of a folder's files, when it was fingerprinted
    trusted: bool = field(default=False, compare=False)  # whether its own code may run
    methods: Methods = field(default_factory=Methods, compare=False)

    @property
    def has_own_code(self) -> bool:
        return self.revision.endswith(_OWN_CODE)

    @property
    def commit(self) -> str | None:
        return None if self.is_local else self.revision.removesuffix(_OWN_CODE)

    @property
    def is_local(self) -> bool:
        return os.path.isabs(self.name)

    @property
    def label(self) -> str:
        """The name without any path of this machine."""
        return Path(self.name).name if self.is_local else self.name

    @property
    def key(self) -> str:
        return content_key(self.revision, self.dtype)


DECODER, ENCODER, ENCODER_DECODER = "decoder", "encoder", "encoder-decoder"


@dataclass(frozen=True)
class ModelFacts:
    """What prompts and layer numbers depend on."""

    kind: str
    blocks: int  # of an encoder-decoder, the decoder's
    has_chat_template: bool


class ModelUnavailable(ModelError):
    """The model cannot be had here and now, though results of it may be stored."""


def canonical_name(model: str | os.PathLike[str]) -> str:
    """The absolute path if `model` is a folder or is written as a path, else the Hub id."""
    name = os.path.expanduser(model).strip()
    if not name:
        raise ModelError("No model was given. Give a Hub id or a folder.")
    return os.path.abspath(name) if os.path.exists(name) or name.startswith(".") else name


def identify(name: str, dtype: str, memos: Path, *, trust_remote_code: bool = False) -> ModelRef:
    """What `name`, a `canonical_name`, holds now. None of the model's code runs here."""
    refuse_if_read_only("look up models")
    commit = None
    if not os.path.isabs(name):
        name, commit = name.partition("@")[0], _hub_commit(name)
    classes = own_classes(name, commit) if trust_remote_code else []
    if elsewhere := [c.partition("--")[0] for c in classes if "--" in c]:
        raise ModelError(
            f"{name} takes its code from {elsewhere[0]}, where it could change unseen. Put the "
            f"model and that code in one folder, and remove '{elsewhere[0]}--' from its auto_map."
        )
    revision, stamp, trusted = commit, "", bool(classes)
    if revision is None:
        files, stamp = _model_files(Path(name), code=trusted)
        revision = _fingerprint(Path(name), files, stamp, memos)
    return ModelRef(name, revision + (_OWN_CODE if trusted else ""), dtype, stamp, trusted)


def own_classes(name: str, commit: str | None) -> list[str]:
    """The classes that a model's files ask transformers to take from the model's own code."""
    classes: list[str] = []
    for file in ("config.json", "tokenizer_config.json"):
        # Loading explains a file that is absent or malformed, and then runs no code.
        with suppress(OSError, ValueError, AttributeError, TypeError):
            path = _hub_file(name, file, commit) if commit else Path(name, file)
            named = json.loads(path.read_bytes()).get("auto_map", {})
            for entry in [named] if isinstance(named, list) else named.values():
                classes += filter(None, [entry] if isinstance(entry, str) else entry)
    return classes


def refuse_changed(ref: ModelRef) -> None:
    """Weights saved since the folder was fingerprinted would be stored under the old key."""
    if _model_files(Path(ref.name), code=ref.has_own_code)[1] != ref.stamp:
        raise ModelError(f"The files of {ref.label} have changed since the run began. Run again.")


def _model_files(folder: Path, *, code: bool) -> tuple[list[Path], str]:
    """The files, and their stamp."""
    if not os.path.exists(folder):
        raise ModelUnavailable(f"There is no model folder {folder}.")
    if not os.path.isfile(folder / "config.json"):
        raise ModelError(
            f"{folder} is not a model folder: it has no config.json. Give the folder that "
            f"save_pretrained() wrote."
        )
    with _reading():
        files = sorted(p for p in folder.iterdir() if p.suffix in _MODEL_FILES and p.is_file())
        files += sorted(folder.rglob("*.py")) if code else []
        return files, files_stamp(files)


def _fingerprint(folder: Path, files: list[Path], stamp: str, memos: Path) -> str:
    """A hash of the files' content, so that a copy elsewhere is the same model.

    Weights are read again only when the `stamp` has changed.
    """
    named = {path.relative_to(folder).as_posix(): path for path in files}
    with _reading():
        return remember(
            memos, stamp, lambda: content_key({name: file_key(p) for name, p in named.items()})
        )


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _hub_commit(name: str) -> str:
    """The commit of `id` or `id@revision`: the Hub's, or the downloaded one when offline."""
    from huggingface_hub import errors

    repository, _, revision = name.partition("@")
    if re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    try:
        return _hub_file(repository, "config.json", revision or None).parent.name
    except (errors.HFValidationError, OSError, errors.HTTPError) as error:
        raise ModelUnavailable(explain_hub_error(name, error)) from error


def _hub_file(repository: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, file, revision=revision, etag_timeout=_HUB_TIMEOUT))


def explain_hub_error(name: str, error: BaseException) -> str:
    """Why the model cannot be fetched, from `error` and the errors that it wraps."""
    from huggingface_hub import errors

    repository = name.partition("@")[0]
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case errors.GatedRepoError():
                return (
                    f"{repository} is gated. Accept its terms at "
                    f"https://huggingface.co/{repository}, then {log_in}."
                )
            case errors.RevisionNotFoundError():
                return f"{repository} has no revision {name.partition('@')[2]!r}."
            case errors.RepositoryNotFoundError() | errors.HFValidationError():
                return (
                    f"There is no model {name!r} on the Hugging Face Hub, and no such folder. "
                    f"Check the spelling; if it is private, {log_in}."
                )
            case errors.RemoteEntryNotFoundError():
                return f"{repository} is not a transformers model: it has no config.json."
            case errors.HfHubHTTPError() if cause.response.status_code in (401, 403):
                return (
                    f"The Hugging Face Hub refused access to {name!r} (HTTP "
                    f"{cause.response.status_code}). Check the spelling; if it is gated or "
                    f"private, ask for access at https://huggingface.co/{repository}, then "
                    f"{log_in}."
                )
        cause = cause.__cause__
    return (
        f"{name!r} is not a folder and has not been downloaded, and the Hugging Face Hub cannot "
        f"be reached. Check the name and your connection."
    )
