"""Names for the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

type Vectors = NDArray[np.float32]  # [N, D]
type Indices = NDArray[np.int64]
type Flags = NDArray[np.bool_]


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return scaled


def sample_rows(count: int, limit: int, seed: int = 0) -> Indices:
    """At most `limit` of the rows below `count`, drawn without replacement, in rising order."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, limit), replace=False))


def whitening(centred: Vectors, ridge: float) -> Vectors:
    """[D, D]: it evens out the variances, to each of which `ridge` times their mean is added first."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    matrix: Vectors = (axes / np.sqrt(variances.clip(min=0) + ridge * variances.mean() + 1e-20)).astype(np.float32)
    return matrix
