"""A real command that is killed or interrupted resumes, and ends as an unbroken one does."""

import signal
import subprocess
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest

from ..conftest import ROOT, python

# The command line itself, but for one call that announces itself and then waits for its signal.
STALLING = """
import pkgutil, signal, sys, time
from glottoscope.core.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell job ignores it
owner, method, condition = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), sys.argv.pop(1)
original = getattr(owner, method)

def stalling(self, *args):
    result = original(self, *args)
    if eval(condition):
        print("stalled", flush=True)
        time.sleep(300)
    return result

setattr(owner, method, stalling)
main()
"""
IN_A_COMMIT = (
    "glottoscope.core.store.store:Transaction",
    "add",
    "args[0].name == 'trees' and len(self.query('FROM distances'))",
)
IN_A_PASS = (
    "glottoscope.core.studies.trees.units:TreeUnit",
    "run",
    "'sentence 20 ' in str(self.batch)",
)
IN_A_SWEEP = (
    "glottoscope.core.store.store:Transaction",
    "add",
    "args[0].name == 'generations' and len(self.query('FROM generations')) > len(args[1])",
)


@pytest.fixture
def commands(llama, axis_corpus, tmp_path):
    axes = tmp_path / "axes.csv"
    pd.DataFrame(axis_corpus.texts).to_csv(axes, index=False)
    sweep = "sweep --pairs gl/es --alphas 2,6 --layers 2,3 --scorer chrf --limit 24 --shots 0"
    return {
        "compare": ["compare", "--model", llama, "--languages", "en,de,ja", "--limit", 60],
        "sweep": [*sweep.split(), "--max-new-tokens", 4, "--model", llama, "--axis-corpus", axes],
    }


@pytest.mark.parametrize(
    ("name", "table", "moment", "stop"),
    [
        ("compare", "trees", IN_A_COMMIT, signal.SIGKILL),
        ("compare", "trees", IN_A_PASS, signal.SIGINT),
        ("sweep", "generations", IN_A_SWEEP, signal.SIGKILL),
    ],
)
def test_the_same_command_resumes(
    commands, glottoscope, store, tmp_path, name, table, moment, stop
):
    out, unbroken = tmp_path / "rows.parquet", tmp_path / "unbroken.parquet"
    command = [*map(str, commands[name]), "--out", str(out)]
    with subprocess.Popen(
        [sys.executable, "-c", STALLING, *moment, *command],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout.readline() == "stalled\n", process.stderr.read()
        process.send_signal(stop)
        said = process.communicate(timeout=120)[1]
    assert process.returncode != 0 and not out.exists()
    if stop == signal.SIGINT:
        assert said.endswith("run again to go on.\n") and "Traceback" not in said
    kept = len(store.query(f"FROM {table}"))

    resumed = glottoscope(*command)
    total = len(store.query(f"FROM {table}"))
    assert 0 < kept < total
    left = (total - kept) // (2 if table == "trees" else 1)  # of tokens and of words
    assert f"{left}/{left}" in resumed.stderr
    expected = glottoscope(*commands[name], "--out", unbroken, "--cache", tmp_path / "other")
    assert resumed.stdout == expected.stdout
    assert pq.read_table(out) == pq.read_table(unbroken)


def test_ctrl_c_stops_a_query_as_it_does_anything_else():
    result = python(
        """
import os, signal, threading
from glottoscope.core.store import Store
signal.signal(signal.SIGINT, signal.default_int_handler)
Store().query("FROM format")
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    while True:  # DuckDB may finish a task before it looks for a signal
        Store().query("SELECT sum(hash(range)) FROM range(100000000)")
except KeyboardInterrupt:
    print(len(Store().query("FROM format")))
"""
    )
    assert result.stdout == "1\n", result.stderr
