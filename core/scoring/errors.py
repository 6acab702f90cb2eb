"""What can go wrong with a scorer."""

from ..errors import GlottoscopeError


class ScorerError(GlottoscopeError):
    """A scorer that cannot be used as it was asked for."""


class ScorerUnavailable(ScorerError):
    """The scorer cannot be had here and now, though its scores may be stored."""
