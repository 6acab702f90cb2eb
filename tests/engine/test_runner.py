"""Only missing work is computed, and stopping loses nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from glottoscope.core import Comparison, Corpus, GlottoscopeError, compare_languages, read_corpus
from glottoscope.core.engine.jobs import JobQueue
from glottoscope.core.engine.pipeline import Pipeline
from glottoscope.core.engine.runner import run, running
from glottoscope.core.models.host import ModelHost
from glottoscope.core.studies.compare.step import ComparisonStep
from glottoscope.core.studies.trees import distance_units
from glottoscope.core.studies.trees.distance_units import DistanceUnit
from glottoscope.core.studies.trees.step import TreeStep
from glottoscope.core.studies.trees.units import TreeUnit

from .. import tiny
from ..conftest import Work, correct


def computed(model, corpus="starter", languages=("en", "de"), **options):
    """How many trees and distances a comparison had to compute."""
    compare_languages(model, corpus, languages, on_progress=(work := Work()), **options)
    return {name: count for name, count in work.items() if name != "controls"}


def test_more_sentences_or_languages_compute_only_what_is_new(llama):
    assert computed(llama, limit=10) == {"trees": 20, "distances": 10}
    assert computed(llama, limit=10) == {}
    assert computed(llama, languages=["de", "en"], limit=5) == {}
    assert computed(llama, limit=12) == {"trees": 4, "distances": 2}
    assert computed(llama, languages=["en", "de", "es"], limit=12) == {"trees": 12, "distances": 24}


def test_whatever_changes_a_result_computes_it_again(tmp_path, monkeypatch):
    model, corpus = tiny.save("llama", tmp_path / "model"), tmp_path / "corpus.csv"
    corpus.write_text("en,de\nIt rains.,Es regnet.\nIt rains.,Es regnet wieder.\n")
    assert computed(model, corpus)["trees"] == 3
    assert computed(model, corpus, dtype="bfloat16")["trees"] == 3
    assert computed(model, corpus, special_tokens=False)["trees"] == 3
    corpus.write_text("en,de\nIt rains.,Es regnet.\nIt rains.,Es regnet heute.\n")
    assert computed(model, corpus) == {"trees": 1, "distances": 1}
    tiny.save("llama", model, seed=1)
    assert computed(model, corpus)["trees"] == 3
    correct(monkeypatch, trees=999)
    assert computed(model, corpus)["trees"] == 3


@pytest.mark.parametrize("stop", ["cancel", "interrupt"])
def test_a_stopped_run_keeps_its_work_and_resumes(stop, llama, ref, store, host, tmp_path):
    study = TreeStep(ref, read_corpus().select(["en", "de", "es"], limit=24))
    work = running(study, store, host)
    done = next(d for p in work if (d := p.counts.get("trees", (0,))[0]) > 24)
    if stop == "cancel":
        work.close()
    else:
        with pytest.raises(KeyboardInterrupt):
            work.throw(KeyboardInterrupt)

    assert len(store.query("FROM trees")) == 2 * done < 144  # of tokens and of words
    so_far = Comparison.read(ComparisonStep(study), store)
    assert not so_far.complete
    assert so_far.signature.endswith("partial:8")
    assert set(so_far.rows()["sentence"].to_pylist()) == set(range(8))
    assert computed(llama, study.corpus, None)["trees"] == 72 - done
    unbroken = compare_languages(llama, study.corpus, cache=tmp_path / "other")
    assert Comparison.read(ComparisonStep(study), store).rows() == unbroken.rows()


def test_a_long_sentence_is_refused_before_the_model_loads(ref, store, host):
    corpus = Corpus.from_columns("c", {"en": ["Rain."] * 31, "de": ["Regen."] * 30 + ["~" * 3000]})
    with pytest.raises(GlottoscopeError, match="3,001 tokens in sentence 30 in de"):
        run(TreeStep(ref, corpus), store, host)
    assert not host.holds(ref)
    assert len(store.query("FROM runs")) == 0


@pytest.fixture
def gate(monkeypatch):
    """Lets a test hold the job thread inside its first batch, and lists the batches' sizes."""
    entered, release, original = threading.Event(), threading.Event(), TreeUnit.run
    sizes = []

    def held(unit, host):
        entered.set()
        assert release.wait(60)
        sizes.append(unit.items)
        return original(unit, host)

    monkeypatch.setattr(TreeUnit, "run", held)
    return entered, release, sizes


def test_a_typed_sentence_goes_ahead_of_a_long_job(ref, store, host, gate):
    entered, release, sizes = gate
    queue = JobQueue(store, host)
    study = TreeStep(ref, read_corpus().select(["en", "de"], limit=30))
    long = queue.submit(study, "long")
    assert entered.wait(60)
    assert queue.submit(study, "again") is long
    typed = queue.submit(TreeStep(ref, Corpus.typed("Hello.")), "typed", urgent=True)
    release.set()
    assert long.ended.wait(60)
    assert (long.state, typed.state) == ("done", "done")
    assert sizes[1] == 1 and sum(sizes) == 61
    assert not len(store.query("FROM run_corpora WHERE content LIKE '%Hello.%'"))


def test_the_queue_outlives_cancelled_and_failed_jobs(ref, store, host, gate):
    entered, release, sizes = gate
    queue = JobQueue(store, host)
    study = TreeStep(ref, read_corpus().select(["en", "de"], limit=30))
    cancelled = queue.submit(study, "long")
    assert entered.wait(60)
    cancelled.cancel()
    failed = queue.submit(TreeStep(ref, Corpus.typed("~" * 3000)), "too long")
    release.set()
    assert failed.ended.wait(60)
    assert (cancelled.state, failed.state, len(sizes)) == ("cancelled", "failed", 1)
    assert "3,001 tokens" in failed.error
    assert queue.submit(study, "resumed").ended.wait(60)
    assert Comparison.read(ComparisonStep(study), store).complete
    assert sum(sizes) == 60


class Threads:
    """Workers that are threads, each with its own host."""

    capacity = 3

    def __init__(self):
        self.pool, self.local, self.futures, self.most = ThreadPoolExecutor(2), {}, [], 0

    def submit(self, unit):
        self.most = max(self.most, 1 + sum(not future.done() for future in self.futures))
        self.futures.append(self.pool.submit(self.run, unit))
        return self.futures[-1]

    def run(self, unit):
        with LOADING:
            host = self.local.setdefault(threading.get_ident(), ModelHost("cpu"))
            if unit.model:
                host.model(unit.model)
        return unit.run(host)


LOADING = threading.Lock()  # transformers cannot load two models at once


def test_workers_give_the_same_rows_with_bounded_work_in_flight(llama, ref, store, host, tmp_path):
    study, workers = (
        TreeStep(ref, read_corpus().select(["en", "de", "es"], limit=24)),
        Threads(),
    )
    run(study, store, host, workers=workers)
    assert not host.holds(ref)
    assert 1 < workers.most <= workers.capacity
    alone = compare_languages(llama, study.corpus, cache=tmp_path / "other")
    assert Comparison.read(ComparisonStep(study), store).rows() == alone.rows()


def test_distances_run_beside_the_next_forward_pass(ref, store, host, monkeypatch):
    measuring, passes = threading.Event(), threading.Semaphore(0)
    measure, read = DistanceUnit.run, TreeUnit.run

    def held(unit, host):
        if not measuring.is_set():
            measuring.set()
            assert passes.acquire(timeout=60), "the next pass waited for the distances"
        return measure(unit, host)

    def counted(unit, host):
        if "sentence 8 " in "".join(item.name for item in unit.batch):
            assert measuring.wait(60)
            passes.release()
        return read(unit, host)

    monkeypatch.setattr(DistanceUnit, "run", held)
    monkeypatch.setattr(TreeUnit, "run", counted)
    study = TreeStep(ref, read_corpus().select(["en", "de"], limit=16))
    run(study, store, host)
    assert Comparison.read(ComparisonStep(study), store).complete


@pytest.mark.parametrize("workers", [lambda: None, Threads])
def test_a_failure_in_the_background_stops_the_run_and_keeps_the_trees(
    workers, ref, store, host, monkeypatch
):
    def broken(unit, host):
        raise GlottoscopeError("No distances today.")

    monkeypatch.setattr(DistanceUnit, "run", broken)
    study = TreeStep(ref, read_corpus().select(["en", "de"]))
    with pytest.raises(GlottoscopeError, match="No distances today"):
        run(study, store, host, workers=workers())
    assert 16 <= len(store.query("FROM trees")) < 240


def test_a_cancelled_run_does_not_finish_its_background_work_first(ref, store, host, monkeypatch):
    study = TreeStep(ref, read_corpus().select(["en", "de", "ja"], limit=8))
    run(study, store, host)
    with store.transaction() as transaction:
        transaction.query("DELETE FROM distances")
    closing, close, measure = threading.Event(), Pipeline.close, DistanceUnit.run
    monkeypatch.setattr(distance_units, "_PAIRS_PER_UNIT", 1)
    monkeypatch.setattr(Pipeline, "close", lambda self: closing.set() or close(self))
    monkeypatch.setattr(DistanceUnit, "run", lambda *args: closing.wait(60) and measure(*args))
    work = running(study, store, host)
    next(progress for progress in work if progress.counts)
    work.close()
    assert 0 < len(store.query("FROM distances")) < 24
    run(study, store, host)
    assert Comparison.read(ComparisonStep(study), store).complete
