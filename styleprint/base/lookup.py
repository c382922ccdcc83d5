"""Finding texts among millions, in 16 bytes for each."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from styleprint.base.arrays import Indices


def hashes_of(texts: Iterable[str]) -> Indices:
    return np.fromiter(map(hash, texts), np.int64)


class Lookup:
    """Hashes stand in for the texts, so it holds only in the process that made it."""

    def __init__(self, texts: Iterable[str]) -> None:
        hashes = hashes_of(texts)
        self.order = hashes.argsort(kind="stable")
        self.hashes = hashes[self.order]

    def rows(self, texts: Iterable[str]) -> Indices:
        """The last place of each, or -1."""
        wanted = hashes_of(texts)
        if not len(self.hashes):
            return np.full(len(wanted), -1)
        at = self.hashes.searchsorted(wanted, "right") - 1
        return np.where(self.hashes[at] == wanted, self.order[at], -1)

    def row(self, text: str) -> int:
        at = self.hashes.searchsorted(hash(text), "right") - 1
        return int(self.order[at]) if at >= 0 and self.hashes[at] == hash(text) else -1

    def repeated(self) -> NDArray[np.bool_]:
        """For each place, whether its text is also at another."""
        repeated, same = np.zeros(len(self.order), bool), self.hashes[1:] == self.hashes[:-1]
        repeated[self.order[1:][same]] = repeated[self.order[:-1][same]] = True
        return repeated
