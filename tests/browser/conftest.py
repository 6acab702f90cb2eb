"""One dashboard on loopback, and a Chromium page for each test."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from ..conftest import unavailable

expect.set_options(timeout=90_000)


@dataclass
class Dashboard:
    address: str
    cache: Path

    def url(self, name, **parameters):
        return f"{self.address}/{name}?{urlencode(parameters)}"


def parameters(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def settle(page):
    """Wait until the script has run."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


@pytest.fixture(scope="session")
def dashboard(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("dashboard"))


def serving(folder, **environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-c",
        "from glottoscope.core.cli import main; main()",
        "app",
        "--no-browser",
    ]
    command += ["--port", str(port), "--cache", str(folder / "cache"), "--device", "cpu"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield Dashboard(f"http://127.0.0.1:{port}", folder / "cache")
        finally:
            server.kill()


@pytest.fixture(scope="session")
def chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        unavailable("There is no Chromium on PATH; name it in CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(chromium, dashboard):
    """Fails its test on a script error, a traceback, or a request that leaves the dashboard."""
    problems = []

    def refuse(route):
        problems.append(f"request to {route.request.url}")
        route.abort()

    def check_socket(opened):
        if urlsplit(opened.url).netloc != urlsplit(dashboard.address).netloc:
            problems.append(f"socket to {opened.url}")

    def watch(tab):
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on("websocket", check_socket)

    context = chromium.new_context(viewport={"width": 1440, "height": 1000})
    context.set_default_timeout(90_000)
    context.route(lambda url: not url.startswith(dashboard.address), refuse)
    context.on("page", watch)
    yield context.new_page()
    for tab in context.pages:
        problems += tab.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert problems == []


def drawn_heads(panel):
    tips = panel.locator(".node title").all_text_contents()
    return [0] + [int(re.search(r"\(head (\d+):", tip)[1]) for tip in tips[1:]]
