"""The trees of sentences."""
