"""Whether a faster way of embedding gives vectors close enough to be used by default."""

from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.neighbours import nearest_others

MOST_MOVEMENT = 0.2
LEAST_AGREEMENT = 0.9


class Fidelity(NamedTuple):
    gap: float  # the mean distance to the nearest neighbour
    movement: float  # of a vector, on average, as a share of that gap
    agreement: float  # the share of top-10 neighbours that stay

    @property
    def passed(self) -> bool:
        return self.movement < MOST_MOVEMENT and self.agreement >= LEAST_AGREEMENT

    def __str__(self) -> str:
        return f"vectors move by {self.movement:.2f} of a neighbour's gap, and {self.agreement:.0%} of neighbours stay"


def fidelity(known: Vectors, other: Vectors) -> Fidelity:
    """Of two ways' vectors for the same images. `other` may have only the first rows."""
    rows = np.arange(len(other))
    neighbours = nearest_others(known)
    gap = float(np.linalg.norm(known - known[neighbours[:, 0]], axis=1).mean()) + 1e-12
    if not np.isfinite(other).all():
        return Fidelity(gap, 1.0, 0.0)
    found = nearest_others(np.concatenate([other, known[len(other) :]]), rows=rows)
    agreement = (found[:, :, None] == neighbours[rows, None]).any(axis=2).mean()
    return Fidelity(gap, float(np.linalg.norm(known[rows] - other, axis=1).mean()) / gap, float(agreement))
