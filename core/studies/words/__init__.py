"""The structure that a model gives both a sentence and its translation, word by word."""
