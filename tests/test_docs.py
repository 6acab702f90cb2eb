import re

import pytest

from .conftest import ROOT, SMOL, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_library_examples_run(llama, tmp_path):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    code = re.sub(f"{SMOL}(-Instruct)?", lambda _: str(llama), "\n".join(examples))
    result = python(f"import os; os.chdir({str(tmp_path)!r})\n{code}")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "rows.parquet").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
