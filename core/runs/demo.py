"""The results that come with the package, so that a first launch has something real to show."""

import json
import os
import zipfile
from functools import cache
from pathlib import Path

from ..keys import content_key
from ..read_only import is_read_only
from ..store import Store
from ..store.bundles import MANIFEST, read_bundle

BUNDLE = Path(__file__).resolve().parents[2] / "cache" / "demo" / "demo.zip"


@cache
def demo_keys() -> frozenset[str]:
    """Those of the demo's runs."""
    with zipfile.ZipFile(BUNDLE) as archive:
        return frozenset(run["run"] for run in json.loads(archive.read(MANIFEST))["runs"])


def install_demo(store: Store) -> None:
    """Add the demo's runs to a cache once, so that those that its owner deletes stay deleted."""
    done = store.folder / f"demo-{content_key(sorted(demo_keys()))[:8]}.installed"
    unwanted = is_read_only() or os.environ.get("GLOTTOSCOPE_DEMO") == "0"
    if unwanted or (done.exists() and store.path.exists()):
        return
    store.add({table: [rows] for table, rows in read_bundle(BUNDLE, "The demo").items()})
    done.touch()
