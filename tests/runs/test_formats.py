"""What earlier versions wrote opens whole. `data/README.md` describes the files."""

import json
from dataclasses import replace

import duckdb
import pyarrow.compute as pc
import pytest

from glottoscope.core import delete_runs, export_runs, import_runs, open_run, stored_runs
from glottoscope.core.engine.runner import run
from glottoscope.core.read_only import VARIABLE, is_read_only
from glottoscope.core.runs.listing import listed_key
from glottoscope.core.runs.stored_run import read_runs
from glottoscope.core.store import Store
from glottoscope.core.store.bundles import BUNDLE_FORMAT, TABLES, read_bundle
from glottoscope.core.store.schema import FORMAT_VERSION

from ..lab import DATA, contents, unpack_format_1, write_corpus

EXPECTED = json.loads((DATA / "format-1.json").read_text())


@pytest.fixture
def old(store, tmp_path):
    """The cache of format 1, and the place where it takes its corpus file to be."""
    unpack_format_1(store)
    with duckdb.connect(store.path) as connection:
        moved = ["/tmp/format-1/own.csv", str(tmp_path / "own.csv")]
        connection.execute("UPDATE studies SET settings = replace(settings, ?, ?)", moved)
    return tmp_path / "own.csv"


def check_results(store):
    """Each result that version 0.1.0 gave is that of a run."""
    found = {}
    for each in read_runs(store):
        results = each.results(store)
        found[results.signature.partition("|")[2]] = results
    for expected in EXPECTED["results"].values():
        rows = found[expected["signature"]].rows()
        assert len(rows) == expected["rows"]
        assert pc.sum(rows[expected["column"]]).as_py() == pytest.approx(expected["sum"])


def test_a_cache_of_format_1_is_migrated_with_all_of_its_rows(store):
    unpack_format_1(store)
    with duckdb.connect(store.path, read_only=True) as connection:
        before = {
            name: connection.sql(f"FROM {name} ORDER BY {', '.join(table.key)}").to_arrow_table()
            for name, table in TABLES.items()
            if name in EXPECTED["tables"]
        }
    after = contents(store)
    assert store.query("FROM format").to_pylist() == [{"version": FORMAT_VERSION}]
    for name, rows in before.items():
        assert after[name].select(rows.column_names) == rows
        assert len(rows) == EXPECTED["tables"][name] > 0
    assert after["runs"]["run"] == before["studies"]["study"]


def test_runs_of_format_1_open_and_export(old, store, tmp_path):
    write_corpus(old, ["en", "de", "es"], 14)
    export_runs(tmp_path / "b.zip")
    old.unlink()
    import_runs(tmp_path / "b.zip", cache=tmp_path / "new")
    check_results(Store(tmp_path / "new"))


def test_a_bundle_of_format_1_opens_whole(store):
    assert import_runs(DATA / "format-1.zip").new_runs == EXPECTED["tables"]["studies"]
    check_results(store)


def test_bundles_keep_their_columns_until_their_format_is_raised(store):
    assert BUNDLE_FORMAT == 1
    written = read_bundle(DATA / "format-1.zip", "")
    assert {table.name: rows.column_names for table, rows in written.items()} == {
        name: rows.column_names for name, rows in contents(store).items()
    }


def test_runs_of_format_1_without_their_corpus_file(old, store, tmp_path, caplog):
    write_corpus(old, ["en", "de", "es"], 13)  # it has changed since
    cut_short, lost, *others = stored_runs()
    assert (cut_short.state, lost.state) == ("interrupted", "corpus missing")
    assert "own.csv" in lost.problem and {each.state for each in others} == {"finished"}
    assert len(export_runs(tmp_path / "b.zip")) == len(others) + 1 and "Left out" in caplog.text

    # The lost sweep cannot say which rows it needs.
    delete_runs([next(each.key for each in others if each.run.kind == "geometry")])
    write_corpus(old, ["en", "de", "es"], 14)
    assert len(open_run(lost.key).rows()) == EXPECTED["results"]["sweep on own corpus"]["rows"]
    old.unlink()
    delete_runs([lost.key])
    assert len(store.query("FROM sweep_sources")) == 2 and open_run(others[0].key).complete


def test_a_run_of_format_1_that_is_run_again_stays_one_run_and_keeps_its_sentences(store, host):
    unpack_format_1(store)
    before = read_runs(store)
    run(before[2].request(store), store, host)
    assert read_runs(store) == before
    assert store.query("SELECT DISTINCT run FROM run_corpora").to_pylist() == [
        {"run": before[2].key}
    ]


def test_a_run_of_format_1_is_not_taken_for_one_with_another_threshold(store):
    unpack_format_1(store)
    stored = next(each for each in read_runs(store) if each.kind == "geometry")
    request = stored.request(store)
    other = replace(request, settings=replace(request.settings, threshold=1))
    assert listed_key(request, store) == stored.key != listed_key(other, store)


def test_a_read_only_app_first_keeps_the_sentences_of_format_1(
    old, store, glottoscope, monkeypatch
):
    write_corpus(old, ["en", "de", "es"], 14)
    monkeypatch.setenv(VARIABLE, "")  # so that it is put back
    monkeypatch.setattr("streamlit.web.cli.main", lambda *args, **kwargs: 0)
    assert glottoscope("app", "--read-only").exit_code == 0 and is_read_only()
    old.unlink()
    assert open_run(read_runs(store)[1].key).complete
