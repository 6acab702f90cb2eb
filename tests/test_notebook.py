"""The example notebook."""

import json

import nbformat
from nbclient import NotebookClient

from .conftest import ROOT, SMOL


def test_the_example_runs_and_shows_its_results(llama, checkpoint, tmp_path):
    """With tiny models."""
    text = (ROOT / "docs/example.ipynb").read_text("utf-8")
    small = {SMOL: llama, "google/flan-t5-small": checkpoint("t5"), "[5, 6, 7, 8]": [2]}
    for usual, tiny in (small | {"limit=8": "limit=2", "tokens=32": "tokens=2"}).items():
        assert usual in text
        text = text.replace(usual, str(tiny))
    notebook = nbformat.reads(text, 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output["data"].get("text/html", "") for output in outputs if "data" in output]
    assert sum("<table" in page and "<img" in page for page in pages) == 2
    assert sum("<iframe" in page for page in pages) == 1
    assert any('<progress value="8" max="8">' in page for page in pages)
    assert not any(code in json.dumps(outputs) for code in ('src=\\"http', "\\u001b"))
    assert not any("\r" in output.get("text", "") for output in outputs)
    assert "word_recall" in outputs[-1]["data"]["text/plain"]
    assert (tmp_path / "distance-from-en.pdf").read_bytes().startswith(b"%PDF")
