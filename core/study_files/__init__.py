"""Study files: lists of analyses in TOML, whose keys are the commands' options."""
