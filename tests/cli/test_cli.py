import json
import subprocess
import sys

import pandas as pd
import pytest

from glottoscope.core import compare_languages

from ..conftest import python

COLUMNS = "sentence language_a language_b layer tokens_a tokens_b ted ted_normalized signature"
READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.read_json(path, lines=True),
}


def test_corpus_prints_json_lines(glottoscope):
    result = glottoscope("corpus", "starter", "--languages", "deu_Latn,Japanese", "--limit", 2)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [list(line) for line in lines] == [["de", "ja"]] * 2
    assert "model-written" in result.stderr


def test_corpus_keeps_a_sentence_on_one_line(glottoscope, tmp_path):
    (tmp_path / "en.txt").write_text("a\u2028b\n", "utf-8")
    [line] = glottoscope("corpus", tmp_path).stdout.splitlines()
    assert json.loads(line) == {"en": "a\u2028b"}


def test_trees_prints_structlens_json(glottoscope, llama, tmp_path):
    result = glottoscope(
        "trees", "--model", llama, "--text", "雨 falls.", "--out", tmp_path / "t.csv"
    )
    trees = json.loads(result.stdout)
    assert [layer["layer"] for layer in trees["layers"]] == [0, 1, 2, 3]
    heads = [head for layer in trees["layers"] for head in layer["argmax_heads"]]
    assert len(heads) == 4 * len(trees["tokens"])
    assert pd.read_csv(tmp_path / "t.csv")["head"].tolist() == heads


@pytest.mark.parametrize("kind", READERS)
def test_compare_writes_rows_with_their_signature(glottoscope, llama, tmp_path, kind):
    out, summary = tmp_path / f"rows.{kind}", tmp_path / f"summary.{kind}"
    options = ["--languages", "en,German,jpn", "--limit", 3, "--out", out, "--summary", summary]
    result = glottoscope("compare", "--model", llama, *options)
    expected = compare_languages(llama, languages=["en", "de", "ja"], limit=3)

    rows = READERS[kind](out)
    assert " ".join(rows.columns) == COLUMNS
    assert rows["ted"].tolist() == expected.rows()["ted"].to_pylist()
    assert set(rows["signature"]) == {result.stdout.splitlines()[-1]} == {expected.signature}
    assert "model-written" in expected.signature and str(llama.parent) not in expected.signature
    mean = rows.query("layer == 2 and language_b == 'de'")["ted_normalized"].mean()
    assert "at layer 2 of 3" in result.stdout and f"en/de  {mean:.3f}" in result.stdout
    assert len(READERS[kind](summary)) == 3 * 4
    assert "9/9" in result.stderr


def test_a_repeat_imports_no_model_library(glottoscope, llama):
    options = ["compare", "--model", llama, "--limit", 2]
    first = glottoscope(*options)
    repeat = python(
        "import sys; from glottoscope.core.cli import commands; commands(standalone_mode=False)\n"
        "assert not {'torch', 'transformers', 'numba', 'streamlit'} & set(sys.modules)",
        *options,
    )
    assert repeat.returncode == 0, repeat.stderr
    assert repeat.stdout == first.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["trees", "--text", "  "], "empty"),
        (["trees", "--text", "\udcff"], "not valid UTF-8"),
        (["compare", "--languages", "en,xx"], "gl (Galician)"),
        (["compare", "--languages", ","], "it is empty"),
        (["compare", "--limit", 0], "--limit"),
        (["compare", "--limit", 1, "--layer", 9], "layers 0 to 3"),
        (["compare", "--corpus", "nowhere"], "no corpus"),
        (["compare", "--out", "rows.xlsx"], ".csv, .parquet, .jsonl"),
        (["compare", "--out", "nowhere/rows.csv"], "not a writable folder"),
    ],
)
def test_a_mistake_gives_one_message(glottoscope, llama, options, cause):
    result = glottoscope(*options, "--model", llama)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert cause in result.stderr.splitlines()[-1]


def test_results_never_replace_the_corpus(glottoscope, llama, tmp_path):
    corpus = tmp_path / "corpus.csv"
    corpus.write_text(content := "en,de\nYes.,Ja.\n")
    result = glottoscope("compare", "--model", llama, "--corpus", corpus, "--out", corpus)
    assert "it is the corpus" in result.stderr
    assert corpus.read_text() == content


def test_progress_in_a_pipe_is_plain_lines(llama):
    command = [sys.executable, "-c", "from glottoscope.core.cli import main; main()", "compare"]
    options = ["--model", llama, "--languages", "en,de", "--limit", "2"]
    written = subprocess.run([*command, *options], capture_output=True, check=True).stderr
    assert b"trees 4/4" in written and b"\x1b" not in written and b"\r" not in written
