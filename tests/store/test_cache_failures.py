"""A cache that cannot be used gives a clear message, in commands and pages, and is left alone."""

import resource
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest

from glottoscope.core import GlottoscopeError, compare_languages
from glottoscope.core.store import store as store_module
from glottoscope.core.store.export import write_rows
from glottoscope.core.store.schema import DISTANCES
from glottoscope.pages.ui.shell.engine import jobs

from ..page_runs import messages, open_page
from .samples import rows, run_sql, stored

pytestmark = pytest.mark.usefixtures("capsys")  # in memory: pytest's own capture needs the disk


@contextmanager
def full_disk(_path=None, room=0):
    """No file of this process can grow beyond `room`."""
    limits, caching = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = caching


@contextmanager
def held(path, read_only=False):
    code = f"import duckdb; c = duckdb.connect({str(path)!r}, {read_only}); input('open\\n')"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline()
        try:
            yield
        finally:
            other.communicate(b"\n")


def rewritten(change):
    @contextmanager
    def spoil(path):
        whole = path.read_bytes()
        change(path)
        yield
        path.write_bytes(whole)

    return spoil


def edited(edit):
    return rewritten(lambda path: path.write_bytes(edit(path.read_bytes())))


def scratched(content):
    """One wrong byte in each block after the headers."""
    damaged = np.frombuffer(content, np.uint8).copy()
    damaged[3 * 4096 + 100 :: 2**18] ^= 0xFF
    return damaged.tobytes()


TROUBLES = {
    "full disk": (full_disk, "no room left on the disk"),
    "cut short": (edited(lambda content: content[:20_000]), "is damaged"),
    "empty": (edited(lambda content: b""), "is damaged"),
    "scratched": (edited(scratched), "is damaged"),
    "held": (held, "held open by"),
    "held for reading": (lambda path: held(path, read_only=True), "held open by"),
    "newer": (rewritten(lambda p: run_sql(p, "UPDATE format SET version = 999")), "newer Glotto"),
}


@pytest.mark.parametrize("name", TROUBLES)
def test_commands_and_pages_say_why_and_go_on_once_it_is_mended(name, llama, store, glottoscope):
    trouble, cause = TROUBLES[name]
    compare_languages(llama, languages="en,de", limit=1)
    command = ["compare", "--model", llama, "--languages", "en,de", "--limit", 2]
    view = {"model": llama, "languages": "en,de", "sentences": 2}
    with trouble(store.path):
        before = store.path.read_bytes()
        result = glottoscope(*command)
        page = open_page("Languages", view="distance", **view)
        if not messages(page):  # it can be read, and fails when written to
            next(button for button in page.button if "Compare" in button.label).click().run()
            assert all(job.ended.wait(60) for job in jobs().running())
            page.run()
        assert store.path.read_bytes() == before
    assert (result.exit_code, result.stdout) == (1, "")
    for message in result.stderr.splitlines()[-1], messages(page):
        assert cause in message and str(store.path) in message

    assert len(store.query("FROM trees")) == 4  # of tokens and of words
    assert glottoscope(*command).exit_code == 0
    assert not messages(open_page("Languages", view="distance", **view))


@pytest.mark.parametrize("room", [0, 5000])
def test_a_cache_that_could_not_be_created_is_created_later(store, room):
    with pytest.raises(GlottoscopeError, match="no room left"), full_disk(room=room):
        store.add({DISTANCES: [rows("x")]})
    store.add({DISTANCES: [rows("y")]})
    assert stored(store) == ["y"]


def test_a_commit_that_fills_the_disk_keeps_the_earlier_ones(store):
    store.add({DISTANCES: [rows("x")]})
    with pytest.raises(GlottoscopeError, match="no room left"), full_disk(room=30_000):
        store.add({DISTANCES: [rows(*map(str, range(20_000)))]})
    assert stored(store) == ["x"]


def test_a_full_disk_leaves_no_half_written_state_or_export(store, tmp_path):
    (out := tmp_path / "rows.csv").write_text("earlier")
    with full_disk(room=1000):
        with pytest.raises(GlottoscopeError, match="no room left"):
            store.states.add([("key", np.zeros((20, 20), np.float32))])
        with pytest.raises(GlottoscopeError, match="Cannot write"):
            write_rows(pa.table({"number": range(1000)}), out)
    assert list(store.states.folder.iterdir()) == []
    assert out.read_text() == "earlier"


def test_a_lock_that_is_never_released_is_explained(store, monkeypatch):
    monkeypatch.setattr(store_module, "_LOCK_SECONDS", 0.1)
    with store.transaction(), pytest.raises(GlottoscopeError, match="Another Glottoscope"):
        store.query("FROM format")
