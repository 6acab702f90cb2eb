"""Which stored rows are a run's: those that its pages read. Typed sentences are in none."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ..engine.work import Step
from ..errors import GlottoscopeError, StoreError
from ..store import Store
from ..store import schema as tables
from ..store.claims import Claim, claim, output_claims
from ..store.metrics import with_generations
from ..store.store import query_tables
from ..store.structure import EQUAL_LENGTH, PAPER, UNRELATED
from ..studies.compare.analysis import CompareAnalysis
from ..studies.geometry.step import GeometryStep
from ..studies.metrics.analysis import MetricsAnalysis
from ..studies.metrics.into_english import IntoEnglishStep
from ..studies.metrics.passes import PassStep
from ..studies.sweep.demonstration import edited_tree_key
from ..studies.translation.axes import Axes
from ..studies.translation.step import REPEAT, TranslationStep
from ..studies.translation.translator import NONE
from ..studies.trees.step import TreeStep
from .listing import RunRequest
from .stored_run import StoredRun

_BY_STUDY = (
    *(tables.STUDIES, tables.MANIFESTS, tables.GEOMETRY_MANIFESTS),
    *(tables.SWEEP_SOURCES, tables.SWEEP_CONDITIONS),
)


def listing_claims(run: StoredRun) -> list[Claim]:
    """The rows that list it. A run from format 1 has the key of its step."""
    return [claim(t, [run.key], False) for t in (tables.RUNS, tables.RUN_CORPORA, *_BY_STUDY)]


def result_claims(run: StoredRun, request: RunRequest, store: Store) -> list[Claim]:
    """Those of each of its steps, as far as they are known."""
    claims: list[Claim] = []
    try:
        for step in request.steps(store):
            claims += _of_step(run, step, store)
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


def _of_step(run: StoredRun, step: Step, store: Store) -> Iterator[Claim]:
    if isinstance(
        step, TreeStep | CompareAnalysis | MetricsAnalysis | GeometryStep | TranslationStep
    ):
        yield from (claim(table, [step.key], False) for table in _BY_STUDY)
    match step:
        case TreeStep():
            yield Claim(tables.TREES, step.manifest.select(["tree"]))
            if step.corpus.pairs:
                yield Claim(tables.DISTANCES, CompareAnalysis(step).pairing().keys(store))
        case CompareAnalysis():
            for view in [PAPER, *[EQUAL_LENGTH, UNRELATED] * step.controls]:
                yield Claim(tables.DISTANCES, step.pairing(view).keys(store))
        case PassStep():
            if step.losses:
                trees = step.structure.manifest.select(["tree"])
                yield Claim(tables.LOSSES, _with(trees, "method", run.model.methods.losses))
            pairs = step.similarities(store).select(["tree_a", "tree_b"])
            yield Claim(tables.SIMILARITIES, _with(pairs, "method", run.model.methods.means))
        case IntoEnglishStep():
            rows = step.read(store)
            yield Claim(tables.GENERATIONS, _with(rows.select(["prompt"]), "edit", NONE))
            yield Claim(tables.SCORES, rows.select(tables.SCORES.key))
        case GeometryStep():
            yield _centres(step.axes, list(step.axis_keys))
            sql = "SELECT state, axis FROM manifest, axes"
            projections = query_tables(sql, manifest=step.manifest, axes=step.axis_rows)
            yield Claim(tables.PROJECTIONS, projections)
            yield claim(tables.MAPS, step.map_keys.values())
            yield claim(tables.PROBES, step.probe_keys.values())
        case TranslationStep():
            yield _centres(step.axes, step.axis_languages)
            yield from output_claims(store, step.sources, step.condition_rows)
            if len(step.repeat_rows):
                # As in its plan, a sweep with none needs none. Nor does a run of format 1.
                started = with_generations(store, step.sources, REPEAT)["uncut"].drop_null()
                needed = len(started) > 0 and run.key != step.key
                yield from output_claims(store, step.sources, step.repeat_rows, needed)
            if step.alphas:
                yield claim(tables.TREES, _demonstrated_trees(step, store), False)


def _centres(axes: Axes, languages: list[str]) -> Claim:
    sentences = (own for language in languages for own in axes.sentences(language))
    return claim(tables.CENTRES, map(axes.reader.key, sentences))


def _demonstrated_trees(step: TranslationStep, store: Store) -> Iterator[str]:
    """The keys of the trees that the demo stores for a sentence when it is shown."""
    edits = step.condition_rows.filter(pc.field("control") == NONE).select(["target", "edit"])
    baselines = with_generations(store, step.sources.select(["target", "prompt"]), NONE)
    rows = baselines.drop_null().join(edits, "target").select(["prompt", "uncut", "edit"])
    return (
        edited_tree_key(row["prompt"], row["uncut"], row["edit"], step.model.methods)
        for row in rows.to_pylist()
    )


def _with(rows: pa.Table, name: str, value: object) -> pa.Table:
    return rows.append_column(name, pa.repeat(value, len(rows)))
