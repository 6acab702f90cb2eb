"""Table -> chart, for pages and reports alike."""
