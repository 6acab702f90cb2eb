"""Parallel sentences: language codes, readers and the starter corpus."""

from .corpus import Corpus
from .languages import language_name
from .parses import Parse
from .sources import STARTER, read_corpus

__all__ = ["STARTER", "Corpus", "Parse", "language_name", "read_corpus"]
