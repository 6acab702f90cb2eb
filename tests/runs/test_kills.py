"""Exports whose process is killed."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from glottoscope.core import export_runs
from glottoscope.core.store.bundles import read_bundle

from ..conftest import ROOT

PAUSE = "import {0} as m; m.{1} = lambda *_, **__: (print('paused', flush=True), input())\n"
BUILDING, COPYING = ("pyarrow.parquet", "write_table"), ("shutil", "copyfileobj")
COMMAND = "from glottoscope.core.cli import main; main()"
DASHBOARD = """
from streamlit.testing.v1 import AppTest
app = AppTest.from_file("app.py", default_timeout=90).switch_page("pages/Runs.py").run()
for label in "Export", "Make the bundle":
    next(button for button in app.button if button.label == label).click().run()
"""


@contextmanager
def paused(where, code, *arguments, **environment):
    """Another process, which stops at a call of `where`, and is killed when the block ends."""
    command = [sys.executable, "-c", PAUSE.format(*where) + code, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | environment, **pipes) as other:
        try:
            assert other.stdout.readline() == "paused\n"
            yield
        finally:
            other.kill()


@pytest.fixture
def folder(lab, store, tmp_path):
    lab.copy_to(store)
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def test_a_command_that_is_killed_while_it_builds_the_bundle_leaves_nothing(folder):
    with paused(BUILDING, COMMAND, "export", folder / "b.zip", TMPDIR=str(folder)):
        pass
    assert not [*folder.iterdir()]


def test_the_next_export_clears_a_killed_copy_and_spares_a_live_one(folder, lab):
    export_runs(bundle := folder / "b.zip", [lab.keys["languages"]])
    before = bundle.read_bytes()
    with paused(COPYING, COMMAND, "export", bundle):
        theirs = {*folder.rglob("*")}
        export_runs(other := folder / "other.zip", [lab.keys["languages"]])
        assert len(theirs) > 1 and {*folder.rglob("*")} == {*theirs, other}
    assert bundle.read_bytes() == before
    export_runs(other, [lab.keys["languages"]])
    assert {*folder.iterdir()} == {bundle, other}
    assert read_bundle(other, "") == read_bundle(bundle, "")


def test_a_dashboard_that_is_killed_while_it_exports_leaves_nothing(folder, store):
    with paused(BUILDING, DASHBOARD, TMPDIR=str(folder)):
        pass
    left = [path for place in (folder, store.folder) for path in place.rglob("*")]
    assert [path for path in left if path.is_file() and path.suffix != ".lock"] == [store.path]
