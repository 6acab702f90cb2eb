"""Figures, sentence lists and the tree viewer."""
