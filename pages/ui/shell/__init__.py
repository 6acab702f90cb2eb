"""What surrounds every page: the frame, the URL, progress and presenting."""
