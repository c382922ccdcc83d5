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


def fidelity(exact: Vectors, variant: Vectors) -> Fidelity:
    neighbours = nearest_others(exact)
    gap = float(np.linalg.norm(exact - exact[neighbours[:, 0]], axis=1).mean()) + 1e-12
    if not np.isfinite(variant).all():
        return Fidelity(gap, 1.0, 0.0)
    agreement = (nearest_others(variant)[:, :, None] == neighbours[:, None]).any(axis=2).mean()
    return Fidelity(gap, float(np.linalg.norm(exact - variant, axis=1).mean()) / gap, float(agreement))
