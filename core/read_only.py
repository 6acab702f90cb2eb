"""The mode in which a process only serves stored results.

Whatever loads a model, reads a path, computes or changes the cache asks here first, so that no
page and no URL parameter can get round it.
"""

import os

from .errors import GlottoscopeError

VARIABLE = "GLOTTOSCOPE_READ_ONLY"


class ReadOnlyError(GlottoscopeError):
    """Something that a read-only Glottoscope does not do."""


def is_read_only() -> bool:
    return os.environ.get(VARIABLE, "").lower() not in ("", "0", "no", "false")


def refuse_if_read_only(action: str) -> None:
    if is_read_only():
        raise ReadOnlyError(f"This Glottoscope only shows stored results, and does not {action}.")
