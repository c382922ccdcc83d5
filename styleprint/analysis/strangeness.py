"""How far an image's style is from the bulk of a collection."""

import numpy as np

from styleprint.base.arrays import Vectors, sample_rows
from styleprint.base.neighbours import nearest_distances

# The neighbours that count, as shares of the collection. A few images of one odd look cannot vouch for each other.
NEAREST, FARTHEST = 0.02, 0.07
PAIRS = 200_000_000  # of a row and a reference row
REFERENCE = (200, 2000)
USUAL_ROWS = 2000
ROUNDING = 0.01  # of the largest value: the least deviation, or engines would make strangers among identical images


class Strangeness:
    def __init__(self, sample: Vectors, total: int = 0) -> None:
        """`sample` is of a collection of `total` rows, all of which are to be scored."""
        self.reference = sample[sample_rows(len(sample), int(np.clip(PAIRS // max(total, 1), *REFERENCE)))]
        gaps = self.gaps(sample[sample_rows(len(sample), USUAL_ROWS, seed=1)])
        self.usual = float(np.median(gaps))
        self.deviation = 1.4826 * float(np.median(np.abs(gaps - self.usual))) or float(gaps.std())
        self.deviation = max(self.deviation, ROUNDING * float(np.abs(sample).max()), 1e-20)

    def gaps(self, vectors: Vectors) -> Vectors:
        count = len(self.reference)
        first, last = min(1 + int(NEAREST * count), count - 1), 3 + int(FARTHEST * count)  # the nearest may be itself
        gaps: Vectors = nearest_distances(vectors, self.reference, last)[:, first:].mean(axis=1)
        return gaps

    def scores(self, vectors: Vectors) -> Vectors:
        """In deviations above the usual image's gap."""
        scores: Vectors = (self.gaps(vectors) - self.usual) / self.deviation
        return scores
