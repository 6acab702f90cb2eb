"""One analysis of several models, such as the checkpoints of a training run."""
