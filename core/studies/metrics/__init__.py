"""The structure paper's other metrics."""
