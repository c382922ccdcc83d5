"""Telling when a query is like nothing in a collection, so that its hits are no matches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors, sample_rows
from styleprint.collection.parts import as_vectors, fair_vectors, read_part
from styleprint.collection.stored import Collection

SAMPLE = 10_000
ASKED = 1000  # of those, for their nearest neighbour
FEWEST = 10  # distinct vectors; fewer say nothing about what is usual
USUAL = 0.995  # the share of a collection's own images that are no strangers to it


def usual_gap(sample: Vectors) -> float:
    """The distance within which nearly every image has another. Copies would make it look smaller than it is."""
    sample = sample - sample.mean(axis=0)  # distances come from dot products, which lose digits far from the origin
    rows = sample[np.unique(sample @ np.linspace(1, 2, sample.shape[1]), return_index=True)[1]]
    if len(rows) < FEWEST:
        return np.inf
    squares, gaps = np.square(rows).sum(axis=1), []
    for asked in np.array_split(sample_rows(len(rows), ASKED), 8):
        distances = squares - 2 * rows[asked] @ rows.T
        distances[np.arange(len(asked)), asked] = np.inf
        gaps.append(distances.min(axis=1) + squares[asked])
    return float(np.quantile(np.concatenate(gaps).clip(min=0), USUAL, method="higher") ** 0.5)


class Gaps:
    """The gaps of a sample are wider than the whole collection's, so a large one errs toward silence."""

    def __init__(self, collection: Collection, column: str) -> None:
        self.collection, self.column = collection, column
        self.sample = fair_vectors(collection.parts, column, SAMPLE)[:SAMPLE]
        self.usual = usual_gap(self.sample)

    def tables(self) -> Iterator[Any]:
        return (read_part(part, ["path", self.column]) for part in self.collection.parts)

    def is_far(self, vector: Vectors, itself: set[str]) -> bool:
        """Only for a stranger is every row read."""
        for table in self.tables():
            near = np.flatnonzero(np.linalg.norm(as_vectors(table[self.column]) - vector, axis=1) <= self.usual)
            if any(table["path"][row].as_py() not in itself for row in near[: len(itself) + 1].tolist()):
                return False
        return bool(np.isfinite(self.usual))
