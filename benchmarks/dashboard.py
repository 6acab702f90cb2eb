"""A dashboard on loopback and a Chromium to open it in, for benchmarks and browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode


@dataclass
class Dashboard:
    address: str
    cache: Path

    def url(self, name: str, **parameters: object) -> str:
        return f"{self.address}/{name}?{urlencode(parameters)}"


def chromium_path() -> str | None:
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def started(folder: Path, **environment: str) -> Iterator[Dashboard]:
    """It runs in `folder`, and its cache is `folder / "cache"`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [sys.executable, "-c", "from glottoscope.core.cli import main; main()", "app"]
    command += ["--no-browser", f"--port={address[1]}", f"--cache={folder}/cache", "--device=cpu"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while not _answers(address):
                if server.poll() is not None:
                    raise RuntimeError(f"The dashboard ended with status {server.returncode}.")
                time.sleep(0.1)
            yield Dashboard("http://{}:{}".format(*address), folder / "cache")
        finally:
            server.kill()


def _answers(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
