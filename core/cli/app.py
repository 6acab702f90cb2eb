import os
import sys
from pathlib import Path

import click

from ..models.devices import check_device
from . import options


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="[default: the first free from 8501]")
@click.option("--browser/--no-browser", default=True, help="Whether to open a browser tab.")
@options.comet_python
@options.device
@options.cache
def app(
    port: int | None, browser: bool, comet_python: str | None, device: str, cache: Path | None
) -> None:
    """Start the dashboard, on this machine only."""
    from streamlit.web.cli import main as streamlit

    check_device(device)
    if device != "auto":
        os.environ["GLOTTOSCOPE_DEVICE"] = device
    if comet_python:
        os.environ["GLOTTOSCOPE_COMET_PYTHON"] = comet_python
    if cache:
        os.environ["GLOTTOSCOPE_CACHE"] = str(cache)
    script = Path(__file__).resolve().parents[2] / "app.py"
    flags = [f"--server.port={port}"] if port else []
    flags += [] if browser else ["--server.headless=true"]
    sys.exit(streamlit(["run", str(script), *flags], prog_name="streamlit"))
