"""What a benchmark reports, and how it is timed."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from glottoscope.core import Corpus, read_corpus

KEPT = Path(__file__).parents[1] / "build" / "benchmarks"  # a cache of inputs that are slow to make
_LANGUAGES = ["en", "de", "ja", "zh", "id", "es", "gl", "af"]
Result = TypeVar("Result")


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: ": met", False: ": MISSED", None: ""}[self.met]
        return f"| {self.work} | {self.measured} | {self.target}{verdict} |"


class WrongResult(Exception):
    """A fast answer that differs from the plain one is no figure."""


def ntrex(sentences: int) -> Corpus:
    """Its first sentences in eight languages, downloaded the first time."""
    return read_corpus("ntrex", languages=_LANGUAGES).select(_LANGUAGES, limit=sentences)


def check(right: object, what: str) -> None:
    if not right:
        raise WrongResult(what)


def in_own_process(work: Callable[..., Result], *arguments: object) -> Result:
    """For its peak memory. A spawned process would inherit this one's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(work, *arguments).result()


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The best of `repeats` times in seconds, and the result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result
