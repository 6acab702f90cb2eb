import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

from glottoscope.core import GlottoscopeError
from glottoscope.core.store import Store
from glottoscope.core.store.export import write_rows
from glottoscope.core.store.schema import DISTANCES, FORMAT_VERSION, TREES

from ..conftest import ROOT
from .samples import rows, run_sql, stored


def test_a_row_is_stored_once(store):
    store.add({DISTANCES: [rows("x", "x"), rows("y")]})
    store.add({DISTANCES: [rows("y", "z")]})
    assert stored(store) == ["x", "y", "z"]
    assert store.query("FROM format").to_pylist() == [{"version": FORMAT_VERSION}]


def test_a_failed_commit_stores_nothing(store):
    with pytest.raises(duckdb.ConstraintException):
        store.add({DISTANCES: [rows("x")], TREES: [pa.table({"tree": ["incomplete"]})]})
    assert stored(store) == []


def test_a_transaction_is_whole_or_nothing(store):
    def replace_x(transaction):
        transaction.query("DELETE FROM distances WHERE shape_a = $name", {"name": "x"})
        assert transaction.add(DISTANCES, rows("y", "z")) == 1
        assert len(transaction.query("FROM distances")) == 2

    store.add({DISTANCES: [rows("x", "y")]})
    with pytest.raises(KeyboardInterrupt), store.transaction() as transaction:
        replace_x(transaction)
        raise KeyboardInterrupt
    assert stored(store) == ["x", "y"]
    with store.transaction() as transaction:
        replace_x(transaction)
    assert stored(store) == ["y", "z"]


def test_threads_and_another_process_share_the_file(store):
    code = (
        "from glottoscope.core.store import Store\n"
        "from glottoscope.core.store.schema import DISTANCES; import pyarrow\n"
        "for n in range(8): Store().add({DISTANCES: [pyarrow.table("
        "{'shape_a': [f'p{n}'], 'shape_b': ['b'], 'method': [1], 'ted': [[1]]})]})"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as other:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda n: store.add({DISTANCES: [rows(f"t{n}", "all")]}), range(16)))
        assert other.wait() == 0
    assert len(stored(store)) == 8 + 16 + 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: run_sql(path, "UPDATE format SET version = 999"), "newer Glottoscope"),
        (lambda path: run_sql(path, "DROP TABLE format"), "not a Glottoscope cache"),
        (lambda path: path.write_bytes(b"not a database" * 999), "Cannot use the cache"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_as_it_is(store, spoil, cause):
    store.add({DISTANCES: [rows("x")]})
    spoil(store.path)
    before = store.path.read_bytes()
    with pytest.raises(GlottoscopeError, match=cause):
        store.add({DISTANCES: [rows("y")]})
    assert store.path.read_bytes() == before


def test_the_file_is_free_between_accesses_and_not_shared_within_a_process(tmp_path):
    store = Store(tmp_path / "Ana's")
    store.add({DISTANCES: [rows("a")]})
    with duckdb.connect(store.path) as own:
        own.execute("DELETE FROM distances")
        with pytest.raises(GlottoscopeError, match="held open by another program or connection"):
            store.add({DISTANCES: [rows("b")]})
    assert not len(store.query("FROM distances"))


def test_the_folder_is_the_option_then_the_variable_then_the_clones(monkeypatch, tmp_path):
    assert Store(tmp_path / "given").folder == tmp_path / "given"
    assert Store().folder == tmp_path / "cache"
    monkeypatch.delenv("GLOTTOSCOPE_CACHE")
    assert Store().folder == ROOT.resolve() / "cache"


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "@x", "-dash", 'a "b",\nc']
    path = tmp_path / "it's.csv"
    write_rows(pa.table({'te"xt': texts, "number": [-1] * 4}), path)
    with path.open(newline="") as file:
        header, *cells = csv.reader(file)
    assert header == ['te"xt', "number"]
    assert cells == [[text, "-1"] for text in ("'=1+1", "'@x", "'-dash", texts[3])]


def test_names_and_categories_stay_text_in_a_spreadsheet(tmp_path):
    texts = pa.array(["+1", " =1+1", " -x"])
    write_rows(pa.table({"=name": texts.dictionary_encode()}), tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(newline="") as file:
        assert [cell for [cell] in csv.reader(file)] == ["'=name", "'+1", "' =1+1", " -x"]
