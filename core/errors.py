"""Errors that a user can act on. Commands and pages show their message without a traceback."""


class GlottoscopeError(Exception):
    """Something the user gave or lacks; the message names the cause."""


class CorpusError(GlottoscopeError):
    """A corpus, a language or a sentence that cannot be used."""


class ModelError(GlottoscopeError):
    """A model that cannot be found, loaded or run."""


class StoreError(GlottoscopeError):
    """A cache that cannot be opened or written."""
