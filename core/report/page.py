"""The report's HTML."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader

from ..charts.spec import DARK, LIGHT, style
from ..charts.viewers import DOSE_VIEWER, TREE_VIEWER
from ..runs.bundles import sharing_warnings
from ..store import Store
from ..studies.geometry.analysis import GeometryAnalysis
from ..studies.geometry.results import Geometry
from ..studies.metrics.results import Metrics
from ..studies.sweep.analysis import SweepAnalysis
from ..version import VERSION
from .runs import Shown, shown_runs, tables_of
from .sections import blocks

SENTENCES = 10
_STYLES = {"light": style(**LIGHT), "dark": style(**DARK)}


class Report(NamedTuple):
    html: str
    notes: list[str]  # the runs that were left out, and the warnings about its text


def report(
    names: Sequence[str] | None,
    store: Store,
    *,
    sentences: int = SENTENCES,
    title: str = "Glottoscope report",
) -> Report:
    """Of the named runs, or all. It holds the first `sentences` of each, and no other text."""
    shown, left_out = shown_runs(names, store)
    sections = [_section(each, store, sentences) for each in shown]
    with_text = [s["run"] for s in sections if any(b["kind"] != "figure" for b in s["blocks"])]
    warnings = sharing_warnings(run.kept(store)._replace(axes=None) for run in with_text)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    viewers = {"trees": TREE_VIEWER, "doses": DOSE_VIEWER}
    html = templates.get_template("report.html").render(
        title=title,
        version=VERSION,
        today=datetime.now(UTC).date(),
        warnings=warnings,
        sections=sections,
        metric_tables=tables_of([each for each in shown if isinstance(each.results, Metrics)]),
        content={
            "blocks": [block for section in sections for block in section["blocks"]],
            "styles": _STYLES,
            "viewers": {name: [own["html"], own["css"]] for name, own in viewers.items()},
        },
        scripts={n: own["js"].replace("export default", "return") for n, own in viewers.items()},
        vega=_vega(),
    )
    return Report(html, [*left_out, *warnings])


def _section(shown: Shown, store: Store, sentences: int) -> dict[str, Any]:
    _, request, results = shown
    if isinstance(request, GeometryAnalysis | SweepAnalysis):
        notes = request.notes()
    else:
        notes = shown.run.kept(store).corpus.notes()
    notes += results.notes if isinstance(results, Geometry | Metrics) else []
    return {
        "run": shown.run,
        "signature": results.signature if results else shown.run.signature,
        "partial": results and not results.complete,
        "notes": list(dict.fromkeys(notes)),
        "tables": [] if isinstance(results, Metrics) else tables_of([shown]),
        # As a list, since JavaScript would sort the names that look like numbers.
        "blocks": [
            block._asdict() | {"views": list(block.views.items())}
            for block in blocks(shown, store, sentences)
        ],
    }


@cache
def _vega() -> str:
    """Vega, Vega-Lite and their embedding, from the copies inside vl-convert."""
    import vl_convert

    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
