"""Hashes that are the same in every process and on every machine."""

import hashlib
from pathlib import Path


def stable_hash(*values: object) -> int:
    """A number below 2**56, from the values' `repr`."""
    return int.from_bytes(hashlib.blake2b(repr(values).encode(), digest_size=7).digest())


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
