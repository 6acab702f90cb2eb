"""Units of work, the runner, background jobs and clusters. It knows no analysis."""
