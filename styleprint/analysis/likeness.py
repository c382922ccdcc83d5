"""How far images are from what several examples have in common."""

from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors, unit

FROM_EXAMPLES = 0.3  # of the spread that is discounted; the rest is the collection's
RIDGE = 2.0  # times the collection's mean variance
AWAY_FROM_UNLIKE = 0.4


class Likeness(NamedTuple):
    """A look is a direction from the collection's centre, in a space where what varies anyway counts for less."""

    centre: Vectors  # [D]
    whitening: Vectors  # [D, D]
    target: Vectors  # [D], of unit length

    def distances(self, vectors: Vectors) -> Vectors:
        """From 0, along the target, to 2."""
        placed = (vectors - self.centre) @ self.whitening
        cosines = placed @ self.target / np.sqrt(np.einsum("ij,ij->i", placed, placed) + 1e-24)
        gaps: Vectors = np.sqrt((2 - 2 * cosines).clip(min=0))
        return gaps


def likeness(like: Vectors, unlike: Vectors, sample: Vectors) -> Likeness:
    """From the examples [L, D], those to keep away from [U, D], and a sample of the collection."""
    centre = sample.mean(axis=0)
    usual, own = (rows.astype(np.float64) - rows.mean(axis=0) for rows in (sample, like))
    usual, own = (rows.T @ rows / max(len(rows) - 1, 1) for rows in (usual, own))
    variances, axes = np.linalg.eigh((1 - FROM_EXAMPLES) * usual + FROM_EXAMPLES * own)
    whitening = (axes / np.sqrt(variances.clip(min=0) + RIDGE * usual.diagonal().mean() + 1e-12)).astype(np.float32)
    target = unit(unit((like - centre) @ whitening).mean(axis=0, keepdims=True))
    if len(unlike):
        target = unit(target - AWAY_FROM_UNLIKE * unit((unlike - centre) @ whitening).mean(axis=0))
    return Likeness(centre, whitening, target[0])
