"""Which weights a name stands for: local folders, and a stand-in Hub on loopback."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from glottoscope.core import GlottoscopeError, compare_languages
from glottoscope.core.engine.model_choice import choose_model
from glottoscope.core.models.presets import PRESETS

from .. import tiny
from ..conftest import python
from ..page_runs import open_page


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.split("/")[2]
        status, code = {
            "open": (200, None),
            "gated": (401, "GatedRepo"),
            "blocked": (403, None),
        }.get(name, (404, "RepoNotFound"))
        self.send_response(status)
        if code:
            self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", self.server.commit)
        self.send_header("ETag", f'"{self.server.commit}"')
        self.send_header("Content-Length", "2")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.commit = "a" * 40
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def choose(store):
    return lambda model: choose_model(model, "auto", "cpu", store)


def test_a_hub_model_is_its_current_commit_or_offline_its_downloaded_one(hub, choose, monkeypatch):
    assert choose("lab/open").revision == "a" * 40
    hub.commit = "b" * 40
    assert choose("lab/open").revision == "b" * 40
    assert choose("lab/open@" + "a" * 40).revision == "a" * 40
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert choose("lab/open").revision == "b" * 40
    with pytest.raises(GlottoscopeError, match="cannot be reached"):
        choose("lab/other")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("lab/gated", r"gated\. Accept its terms at https://huggingface\.co/lab/gated.*hf auth"),
        ("lab/misspelt", "no model 'lab/misspelt'.*spelling"),
        ("lab/blocked", "refused access.*403"),
        ("not a/model/name", "no model"),
        (" ", "No model was given"),
    ],
)
def test_a_model_that_cannot_be_had_says_why(hub, choose, name, advice):
    with pytest.raises(GlottoscopeError, match=advice):
        choose(name)


def test_a_folder_is_its_content(llama, tmp_path, choose):
    folder = shutil.copytree(llama, tmp_path / "copy")
    assert choose(folder).key == choose(llama).key
    weights = folder / "model.safetensors"
    before = weights.stat()
    tiny.save("llama", folder, seed=1)
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert weights.stat().st_size == before.st_size
    assert choose(folder).key != choose(llama).key


def test_results_outlive_their_model(llama, tmp_path, caplog):
    folder = shutil.copytree(llama, tmp_path / "copy")
    rows = compare_languages(folder, limit=2).rows()
    shutil.rmtree(folder)
    assert compare_languages(folder, limit=2).rows() == rows
    assert "Looking for its stored results" in caplog.text
    with pytest.raises(GlottoscopeError, match="no model folder"):
        compare_languages(folder, limit=3)


def test_the_papers_nine_models_are_presets():
    assert len({p.model for p in PRESETS if p.description.startswith("From the")}) == 9


def test_weights_saved_after_the_fingerprint_are_not_loaded_under_it(llama, store, host, tmp_path):
    folder = shutil.copytree(llama, tmp_path / "model")
    ref = choose_model(folder, "float32", "cpu", store)
    (folder / "model.safetensors").write_bytes((llama / "model.safetensors").read_bytes())
    with pytest.raises(GlottoscopeError, match="changed since the run began"):
        host.model(ref)
    assert host.model(choose_model(folder, "float32", "cpu", store))


def test_weights_copied_over_in_mid_run_do_not_reach_the_loaded_model(llama, tmp_path):
    folder, other = shutil.copytree(llama, tmp_path / "model"), tmp_path / "other"
    tiny.save("llama", other, seed=1)

    def copy_over(progress):
        if progress.counts.get("trees", (0,))[0]:
            shutil.copyfile(other / "model.safetensors", folder / "model.safetensors")

    def distances(model, **settings):
        return compare_languages(model, languages="en,de", limit=12, **settings).rows()["ted"]

    fresh = {"cache": tmp_path / "fresh"}
    assert distances(folder, on_progress=copy_over) == distances(llama, **fresh)
    assert distances(folder) == distances(other, **fresh) != distances(llama)


def test_a_page_says_when_its_results_are_of_a_model_that_is_gone(llama, tmp_path):
    folder = shutil.copytree(llama, tmp_path / "model")
    compare_languages(folder, languages="en,de", limit=1)
    shutil.rmtree(folder)
    page = open_page("Trees", model=folder, languages="en,de")
    assert any("These are its stored results" in caption.value for caption in page.caption)


def test_the_hub_is_sent_no_telemetry():
    code = (
        "import os; os.environ.pop('HF_HUB_DISABLE_TELEMETRY'); import glottoscope.core.cli\n"
        "from huggingface_hub import constants; print(constants.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert python(code, DISABLE_TELEMETRY="", DO_NOT_TRACK="").stdout == "True\n"
