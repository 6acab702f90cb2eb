"""The wheel holds everything, and runs from another folder."""

import os
import shutil
import subprocess
import sys

from .conftest import ROOT

SHIPPED = ["app.py", "core", "pages", ".streamlit"]
CHECK = """
import sys, pathlib, glottoscope.core as core
from glottoscope.core.store import Store
from streamlit.testing.v1 import AppTest
site = pathlib.Path(sys.argv[1])
assert pathlib.Path(core.__file__).is_relative_to(site)
assert not Store().folder.is_relative_to(site)
assert all(getattr(core, name).__doc__ for name in core.__all__)
assert core.tree_edit_distances([[0, 0, 1, 1], [0, 0, 0]], [(0, 1)]).tolist() == [1]
app = AppTest.from_file(site / "glottoscope/app.py", default_timeout=60).run()
assert not app.exception and app.title[0].value == "Glottoscope"
"""


def files(root):
    paths = [path for name in SHIPPED for path in [root / name, *(root / name).rglob("*")]]
    return {p.relative_to(root) for p in paths if p.is_file() and "__pycache__" not in p.parts}


def test_the_installed_package_runs_elsewhere(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for path in [*files(ROOT), "pyproject.toml", "README.md"]:
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, source / path)
    install = [
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        source,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    assert files(site / "glottoscope") == files(source)

    home = {"PYTHONPATH": str(site), "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    options = {"cwd": tmp_path, "env": os.environ | home | {"GLOTTOSCOPE_CACHE": ""}, "check": True}
    subprocess.run([sys.executable, "-c", CHECK, site], **options)
    command = [sys.executable, site / "bin/glottoscope", "corpus", "--limit", "2"]
    assert len(subprocess.run(command, stdout=subprocess.PIPE, **options).stdout.splitlines()) == 2
