"""Results on disk, in one DuckDB file."""

from .store import Store

__all__ = ["Store"]
