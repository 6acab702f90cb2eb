"""Which stored rows are a run's: those that its pages read. Typed sentences are in none."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import GlottoscopeError, StoreError
from ..store import Store
from ..store import schema as tables
from ..store.claims import Claim, claim, output_claims
from ..store.metrics import with_generations
from ..store.store import query_tables
from ..store.structure import EQUAL_LENGTH, PAPER, UNRELATED
from .axes import Axes
from .comparison_request import ComparisonRequest
from .demonstration import edited_tree_key
from .geometry import GeometryStudy
from .into_english import IntoEnglishStudy
from .metrics_request import MetricsRequest
from .pass_metrics import PassStudy
from .run_listing import RunRequest
from .stored_run import StoredRun
from .structure import StructureStudy
from .sweep import REPEAT, SweepStudy
from .translation import NONE
from .tree_units import LOSS_METHOD, MEAN_METHOD
from .work import Study

_BY_STUDY = (
    *(tables.STUDIES, tables.MANIFESTS, tables.GEOMETRY_MANIFESTS),
    *(tables.SWEEP_SOURCES, tables.SWEEP_CONDITIONS),
)


def listing_claims(run: StoredRun) -> list[Claim]:
    """The rows that list it. A run from format 1 has the key of its study."""
    return [claim(t, [run.key], False) for t in (tables.RUNS, tables.RUN_CORPORA, *_BY_STUDY)]


def result_claims(run: StoredRun, request: RunRequest, store: Store) -> list[Claim]:
    """Those of each of its studies, as far as they are known."""
    claims: list[Claim] = []
    try:
        for study in request.studies(store):
            claims += _of_study(run, study, store)
    except StoreError:
        raise
    except GlottoscopeError:  # as when no layer is selected: it cannot go on, so it is unfinished
        claims.append(claim(tables.STUDIES, [""]))
    return claims


def manifest_claims(run: StoredRun, store: Store) -> list[Claim]:
    """What the manifests alone say of a run whose request cannot be built."""
    trees, states, sources, conditions = (
        store.rows(tables.Table(table.name, ("study",)), [run.key]) for table in _BY_STUDY[1:]
    )
    projections = store.query(
        "SELECT state, axis FROM projections SEMI JOIN states USING (state)", states=states
    )
    return [
        Claim(tables.TREES, trees.select(["tree"])),
        Claim(tables.PROJECTIONS, projections),
        *output_claims(store, sources, conditions),
    ]


def _of_study(run: StoredRun, study: Study, store: Store) -> Iterator[Claim]:
    if isinstance(
        study, StructureStudy | ComparisonRequest | MetricsRequest | GeometryStudy | SweepStudy
    ):
        yield from (claim(table, [study.key], False) for table in _BY_STUDY)
    match study:
        case StructureStudy():
            yield Claim(tables.TREES, study.manifest.select(["tree"]))
            if study.corpus.pairs:
                yield Claim(tables.DISTANCES, ComparisonRequest(study).pairing().keys(store))
        case ComparisonRequest():
            for view in [PAPER, *[EQUAL_LENGTH, UNRELATED] * study.controls]:
                yield Claim(tables.DISTANCES, study.pairing(view).keys(store))
        case PassStudy():
            if study.losses:
                trees = study.structure.manifest.select(["tree"])
                yield Claim(tables.LOSSES, _with(trees, "method", LOSS_METHOD))
            pairs = study.similarities(store).select(["tree_a", "tree_b"])
            yield Claim(tables.SIMILARITIES, _with(pairs, "method", MEAN_METHOD))
        case IntoEnglishStudy():
            rows = study.read(store)
            yield Claim(tables.GENERATIONS, _with(rows.select(["prompt"]), "edit", NONE))
            yield Claim(tables.SCORES, rows.select(tables.SCORES.key))
        case GeometryStudy():
            yield _centres(study.axes, list(study.axis_keys))
            sql = "SELECT state, axis FROM manifest, axes"
            projections = query_tables(sql, manifest=study.manifest, axes=study.axis_rows)
            yield Claim(tables.PROJECTIONS, projections)
            yield claim(tables.MAPS, study.map_keys.values())
            yield claim(tables.PROBES, study.probe_keys.values())
        case SweepStudy():
            yield _centres(study.axes, study.axis_languages)
            yield from output_claims(store, study.sources, study.condition_rows)
            if len(study.repeat_rows):
                # As in its plan, a sweep with none needs none. Nor does a run of format 1.
                started = with_generations(store, study.sources, REPEAT)["uncut"].drop_null()
                needed = len(started) > 0 and run.key != study.key
                yield from output_claims(store, study.sources, study.repeat_rows, needed)
            if study.alphas:
                yield claim(tables.TREES, _demonstrated_trees(study, store), False)


def _centres(axes: Axes, languages: list[str]) -> Claim:
    sentences = (own for language in languages for own in axes.sentences(language))
    return claim(tables.CENTRES, map(axes.reader.key, sentences))


def _demonstrated_trees(study: SweepStudy, store: Store) -> Iterator[str]:
    """The keys of the trees that the demo stores for a sentence when it is shown."""
    edits = study.condition_rows.filter(pc.field("control") == NONE).select(["target", "edit"])
    baselines = with_generations(store, study.sources.select(["target", "prompt"]), NONE)
    rows = baselines.drop_null().join(edits, "target").select(["prompt", "uncut", "edit"])
    return map(edited_tree_key, *rows.to_pydict().values())


def _with(rows: pa.Table, name: str, value: object) -> pa.Table:
    return rows.append_column(name, pa.repeat(value, len(rows)))
