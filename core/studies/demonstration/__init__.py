"""A typed sentence under all doses, kept as a run from the Ablation page."""
