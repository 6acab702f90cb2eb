import re
import shlex

import pandas as pd
import pytest

from glottoscope.core import read_corpus

from .conftest import ROOT, SMOL, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_library_examples_run(llama, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    code = re.sub(f"{SMOL}(-Instruct)?", lambda _: str(llama), "\n".join(examples))
    result = python(f"import os; os.chdir({str(tmp_path)!r})\n{code}")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "rows.parquet").exists()


def test_the_readmes_commands_run(glottoscope, checkpoint, llama, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(read_corpus().select(limit=3).texts).to_csv("my.csv", index=False)
    stand_ins = {
        "Qwen/": "qwen3",
        "HuggingFaceTB/": "gpt2",
        "FacebookAI/": "xlm-r",
        "google/": "t5",
    }
    commands = re.findall(r"^glottoscope (.*)", (ROOT / "README.md").read_text("utf-8"), re.M)
    for command in commands:
        for owner, name in stand_ins.items():
            command = re.sub(rf"{owner}\S+", str(checkpoint(name)), command)
        words = shlex.split(command)
        words += ["--model", llama] * (words[0] != "report" and "--model" not in words)
        words += ["--max-new-tokens", 4] * (words[0] == "sweep")
        result = glottoscope(*words)
        assert result.exit_code == 0, (command, result.output)
    assert len(pd.read_csv("rows.csv")) and "t5" in (tmp_path / "results.html").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
