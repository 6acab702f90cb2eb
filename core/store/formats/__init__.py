"""The steps from each format of the cache to the next."""
