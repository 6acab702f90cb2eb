"""Where each language's states lie along the languages' axes."""
