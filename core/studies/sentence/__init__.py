"""One sentence's trees, kept as a run from the Trees page."""
