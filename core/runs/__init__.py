"""Stored runs: listing, opening, deleting and sharing them."""
