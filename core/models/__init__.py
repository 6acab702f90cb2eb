"""Finding, loading and reading models.

`identity`, `presets` and `host` import neither torch nor transformers until a model must run, so
that stored results open quickly and without them.
"""
