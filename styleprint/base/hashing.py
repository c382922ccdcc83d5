"""Pseudo-random numbers that are the same in every process and on every machine."""

import hashlib


def stable_hash(*values: object) -> int:
    """A number below 2**56, from the values' `repr`."""
    return int.from_bytes(hashlib.blake2b(repr(values).encode(), digest_size=7).digest())
