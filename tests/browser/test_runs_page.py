import pytest
from playwright.sync_api import expect

from glottoscope.core import export_runs
from glottoscope.core.runs.stored_run import read_runs
from glottoscope.core.store import Store
from glottoscope.core.store.bundles import read_bundle

from .conftest import serving

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    """Its own, as other tests' runs would push this one's off the list's first page."""
    yield from serving(tmp_path_factory.mktemp("runs"))


def test_a_bundle_is_uploaded_opened_exported_and_deleted(page, dashboard, lab, tmp_path):
    key = lab.keys["sweep"]
    export_runs(tmp_path / "sweep.zip", [key], cache=lab.store.folder)
    page.goto(dashboard.url("Runs"))
    page.get_by_role("button", name="Import").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "sweep.zip")
    expect(page.get_by_text("New runs: 1 of 1")).to_be_visible()
    page.get_by_role("button", name="Show the runs").click()

    page.get_by_role("button", name="Export").click()
    page.get_by_role("combobox", name="Runs").fill(key[:8])
    page.get_by_role("option", name=key[:8]).click()
    page.get_by_text("Export runs").click()
    page.get_by_role("button", name="Make the bundle").click()
    expect(page.get_by_text("sentences of own.csv")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download 1 run").click()
    assert read_bundle(download.value.path(), "") == read_bundle(tmp_path / "sweep.zip", "")
    page.get_by_role("button", name="Close").click()

    card = page.locator(f".st-key-run-{key}")
    card.get_by_role("link", name="Open").click()
    expect(page.get_by_text("Dose-response at layers")).to_be_visible()
    page.go_back()
    card.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete the run").click()
    expect(card).to_have_count(0)
    assert key not in [run.key for run in read_runs(Store(dashboard.cache))]
