"""Tree edit distances between languages and between models."""
