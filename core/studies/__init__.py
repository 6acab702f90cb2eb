"""Settings -> units of work -> tables. Only this folder joins models, methods and the store."""
