"""Near copies, such as the shots of a burst or the flips of an augmented set. To a test, they are one image."""

import numpy as np

from styleprint.base.arrays import Indices, Vectors
from styleprint.base.neighbours import nearby

MOST_COPIES = 12
CLOSE = 0.45  # of the distance to the first neighbour beyond those
# A few images of a strong look are as close as copies. What tells copies is that there are more sets of their size.
FEWEST_SETS, LARGER = 3, 2.5
FEWEST_ORIGINALS = 20  # a collection that falls into fewer tight sets is more likely to have that many looks


def originals(styles: Vectors) -> Indices:
    """For each row, the first of its near copies, which is mostly itself."""
    count, rows = min(MOST_COPIES + 1, len(styles) // 2), np.arange(len(styles))
    if count < 2:
        return rows
    distances, found = nearby(styles, count + 1)
    reach = np.where(found >= 0, distances, 0).max(axis=1)
    linked = (found >= 0) & (distances < CLOSE * np.minimum(reach[:, None], reach[found]))
    first = np.where(linked, found, rows[:, None]).min(axis=1).clip(max=rows)
    while (first[first] != first).any():
        first = first[first]
    sizes = np.bincount(first)
    sets = np.sort(sizes[sizes > 1])
    if len(sets) < FEWEST_SETS or np.count_nonzero(sizes) < FEWEST_ORIGINALS:
        return rows
    return np.where(sizes[first] <= LARGER * sets[-FEWEST_SETS], first, rows)
