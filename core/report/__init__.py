"""Stored runs as one HTML file that opens offline, or as LaTeX tables. Neither needs a model."""
