"""Moving runs between caches, in bundles."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from ..corpus import Corpus
from ..corpus.sources import STARTER, STARTER_AXES
from ..errors import GlottoscopeError, StoreError
from ..read_only import refuse_if_read_only
from ..store import Store
from ..store import schema as tables
from ..store.bundles import TABLES, damaged, is_bundle, read_bundle, write_bundle
from ..store.claims import claim, claimed_rows
from ..store.export import check_destination
from ..store.history import runs_with_corpora
from .claims import listing_claims, result_claims
from .listing import Kept
from .states import KINDS
from .stored_run import StoredRun, named_runs, read_runs

_TYPED = "The bundle holds all rows of the cache, among them any sentences that were typed in."


class Exported(NamedTuple):
    runs: list[StoredRun]
    warnings: list[str]


class Imported(NamedTuple):
    runs: list[StoredRun]  # all in the bundle
    new_runs: int
    new_rows: int
    warnings: list[str]  # about passing it on

    def __str__(self) -> str:
        if not self.new_rows:
            return "The cache had all of it already."
        return f"New runs: {self.new_runs:,} of {len(self.runs):,}. New rows: {self.new_rows:,}."


def export_bundle(
    path: Path, names: Sequence[str] | None, store: Store, *, typed: bool = False
) -> Exported:
    """Write the named runs, or all. With `typed`, also the rows that are in no run."""
    refuse_if_read_only("export")
    if typed and names is not None:
        raise GlottoscopeError("Typed sentences are in no run, so they go only with all runs.")
    check_destination(path, suffixes=[path.suffix.lower()])
    if path.exists() and path.stat().st_size and not is_bundle(path):
        raise GlottoscopeError(f"Will not write {path}: it exists, and is not a bundle.")
    kept: list[tuple[StoredRun, Kept]] = []
    left_out = []
    for run in named_runs(names, store):
        try:
            kept.append((run, run.kept(store)))
        except GlottoscopeError as error:
            if names is not None or typed or isinstance(error, StoreError):
                raise
            left_out.append(f"Left out. {error}")
    if not kept:
        raise GlottoscopeError(" ".join([f"{store.folder} has no run to export.", *left_out]))

    runs = [run for run, _ in kept]
    warnings = sharing_warnings(own for _, own in kept) + [_TYPED] * typed
    about = [{"run": run.key, "kind": run.kind, "signature": run.signature} for run in runs]
    corpora = pa.concat_tables(own.rows(run.key) for run, own in kept)
    results = _all_rows(store) if typed else _rows_of(kept, store)
    rows = chain([(tables.RUN_CORPORA, corpora)], results)
    write_bundle(path, rows, {"runs": about, "warnings": warnings})
    return Exported(runs, [*left_out, *warnings])


def import_bundle(file: Path | IO[bytes], store: Store) -> Imported:
    """Add its runs, wholly or not at all. Rows that the store has stay as they are."""
    refuse_if_read_only("import")
    name = getattr(file, "name", None) or "The file"
    rows = read_bundle(file, name)
    runs, warnings = _tried_out(rows, name)
    with store.transaction() as transaction:
        added = {table: transaction.add(table, part) for table, part in rows.items()}
    return Imported(runs, added[tables.RUNS], sum(added.values()), warnings)


def sharing_warnings(kept: Iterable[Kept]) -> list[str]:
    """One for each corpus but the starter corpus, whose text is ours."""
    corpora = [corpus for own in kept for corpus in own if corpus]
    others = [corpus for corpus in corpora if corpus.source not in (STARTER, STARTER_AXES)]
    return list(dict.fromkeys(map(_sharing_warning, others)))


def _sharing_warning(corpus: Corpus) -> str:
    terms = corpus.restriction or "Check that you may share them."
    return f"It holds sentences of {corpus.name}. {terms}"


def _rows_of(
    kept: Sequence[tuple[StoredRun, Kept]], store: Store
) -> Iterator[tuple[tables.Table, pa.Table]]:
    claims = [claim(tables.MODELS, {revision for run, _ in kept for revision in run.revisions})]
    for run, own in kept:
        claims += [*listing_claims(run), *result_claims(run, run.request(store, own), store)]
    return claimed_rows(store, [each for each in claims if each.table != tables.RUN_CORPORA])


def _all_rows(store: Store) -> Iterator[tuple[tables.Table, pa.Table]]:
    for table in TABLES.values():
        if table != tables.RUN_CORPORA:
            yield table, store.query(f"FROM {table.name} ORDER BY {', '.join(table.key)}")


def _tried_out(rows: dict[tables.Table, pa.Table], name: str) -> tuple[list[StoredRun], list[str]]:
    """The bundle's runs and warnings, once they have opened in a cache of their own."""
    with tempfile.TemporaryDirectory() as folder:
        trial = Store(folder)
        try:
            trial.add({table: [part] for table, part in rows.items()})
            runs = read_runs(trial)
            # Sentences that are not kept would be looked for at a path that the bundle names.
            if not runs or not all(runs_with_corpora(trial).values()):
                raise ValueError("it lacks its runs or their sentences")
            kept = [run.kept(trial) for run in runs]
            for run, own in zip(runs, kept, strict=True):
                if run.kind not in KINDS or not run.key.isalnum():
                    raise ValueError(f"it has a run {run.key!r} of the kind {run.kind!r}")
                _ = run.subject, run.details, run.request(trial, own).key
            return runs, sharing_warnings(kept)
        except StoreError:
            raise
        except Exception as error:  # what it holds can be wrong in any way
            raise damaged(name, error) from error
