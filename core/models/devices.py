"""Where a model runs, and in which precision."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

from ..errors import ModelError
from .memo import remember

DTYPES = ("float32", "bfloat16", "float16")


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise ModelError(f"There is no device {device!r}. Use auto, cpu, mps, cuda or cuda:N.")


def resolve_device(device: str) -> str:
    """`device` if this machine has it; for "auto", the best one that it has."""
    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *cards] if torch.cuda.is_available() else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if device == "auto":
        return present[0]
    if device not in present:
        raise ModelError(f"PyTorch finds no device {device!r} here, only {', '.join(present)}.")
    return device


def resolve_dtype(dtype: str, device: str, memos: Path) -> str:
    """`dtype`; for "auto", bfloat16 on a GPU that has it and float32 elsewhere.

    The precision is part of every key, so the answer is noted: finding stored results must not
    wait for torch.
    """
    check_device(device)
    if dtype in DTYPES:
        return dtype
    if dtype != "auto":
        raise ModelError(f"There is no precision {dtype!r}. Use auto, {', '.join(DTYPES)}.")
    if device == "cpu":
        return "float32"
    question = ["dtype", device, _machine()]
    return remember(memos, question, lambda: _best_dtype(resolve_device(device)))


@contextmanager
def stated_precision() -> Iterator[None]:
    """Suspend a caller's autocast, whose results would be stored under the model's precision."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
                stack.enter_context(torch.autocast(kind, enabled=False))
        yield


def describe_device(device: str, memos: Path) -> str:
    """As in "the CPU". Another process asks torch, so that this one stays without it."""

    def ask() -> str:
        code = f"from {__name__} import _name; print(_name({device!r}))"
        done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
        return done.stdout.strip()

    if device == "cpu":
        return "the CPU"
    found = remember(memos, ["device", device, _machine()], ask)
    return found or f"{device}, which PyTorch does not find"


def _name(device: str) -> str:
    import torch

    device = resolve_device(device)
    if not device.startswith("cuda"):
        return {"cpu": "the CPU", "mps": "the Apple GPU (MPS)"}[device]
    cards = torch.cuda.device_count() if device == "cuda" else 1
    return f"{f'{cards} × ' * (cards > 1)}{torch.cuda.get_device_name(device)} ({device})"


def _machine() -> list[str | None]:
    return [platform.node(), version("torch"), os.environ.get("CUDA_VISIBLE_DEVICES")]


def _best_dtype(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        has_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        has_bfloat16 = device == "mps" and torch.backends.mps.is_macos_or_newer(14, 0)
    return "bfloat16" if has_bfloat16 else "float32"
