"""Content keys: the names under which results are stored."""

import hashlib
import json


def content_key(*parts: object) -> str:
    """128 bits, in hex, that change whenever any of the JSON-serialisable `parts` does."""
    return bytes_key(json.dumps(parts, sort_keys=True).encode())


def bytes_key(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()
