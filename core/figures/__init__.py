"""Results -> titled, signed figures and tables, for pages, files and reports alike."""
