"""One vector for an image that was cut into several letters."""

from collections.abc import Callable, Sequence

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.images.reader import Pixels

type Pieces = Sequence[Sequence[Pixels]] | Pixels  # of each image; an array is [N, 1, S, S, C]

SAME_LENGTH = 0.01


def pooled(graph: Callable[[Pixels], Vectors], pieces: Pieces) -> Vectors:
    """A row for each image: the mean of what `graph` gives for its pieces."""
    if isinstance(pieces, np.ndarray):
        return graph(pieces[:, 0])
    vectors = graph(np.array([piece for own in pieces for piece in own]))
    if len(vectors) == len(pieces):
        return vectors
    return np.stack([mean_of(own) for own in np.split(vectors, np.cumsum([len(own) for own in pieces])[:-1])])


def mean_of(vectors: Vectors) -> Vectors:
    """Vectors of one length lie on a sphere. Their mean is put back on it, or it would be near everything."""
    mean: Vectors = vectors.mean(axis=0)
    lengths = np.linalg.norm(vectors, axis=1)
    if np.ptp(lengths) < SAME_LENGTH * lengths.mean():
        mean *= lengths.mean() / (np.linalg.norm(mean) + 1e-12)
    return mean
