"""Whether a label's value crowds into some neighbourhood of the style space.

The neighbourhoods are chosen without the labels. So each count has an exact distribution under shuffled labels, and
the number of tries is known.
"""

from typing import Any, NamedTuple

import numpy as np

from styleprint.base.arrays import Flags, Indices, Vectors, sample_rows, unit, whitening

CENTRES = 400  # in each of two spaces
SIZES = 12
SMALLEST = 5
LARGEST = 3000
AT_ONCE = 50  # centres


def chance_of(count: Any, size: Any, members: Any, total: int) -> Any:
    """A close upper bound on the chance that `size` rows of `total` hold at least `count` of the `members`."""
    factorials = np.log(np.arange(total + 1).clip(min=1)).cumsum()

    def ways(of: Any, chosen: Any) -> Any:
        return factorials[of] - factorials[chosen] - factorials[of - chosen]

    exactly = np.exp(ways(members, count) + ways(total - members, size - count) - ways(total, size))
    # Each further term is smaller by at least this ratio, so the tail is below a geometric series.
    ratio = (members - count) * (size - count) / ((count + 1.0) * (total - members - size + count + 1))
    return np.where(ratio < 1, exactly / np.maximum(1 - ratio, 1e-9), 1).clip(1e-300, 1)


def nearest_first(points: Vectors, centres: Indices, count: int) -> Indices:
    distances = np.square(points).sum(axis=1) - 2 * points[centres] @ points.T
    rows = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return np.take_along_axis(rows, np.take_along_axis(distances, rows, axis=1).argsort(axis=1), axis=1)


class Scan(NamedTuple):
    rows: Indices  # [centres, largest size]: the neighbours of each centre, nearest first
    sizes: Indices
    counts: Indices  # [centres, sizes, values]
    members: Indices  # of each value
    total: int

    @property
    def tries(self) -> int:
        """For each value."""
        return len(self.rows) * len(self.sizes)

    def least_chances(self) -> Vectors:
        """For each value, that of its most crowded neighbourhood."""
        chances: Vectors = chance_of(self.counts.max(axis=0), self.sizes[:, None], self.members, self.total).min(axis=0)
        return chances

    def crowded(self, value: int, count: int, chance: float) -> list[Flags]:
        """The value's most crowded neighbourhoods of at most that `chance`, none centred inside one before it."""
        chances = chance_of(self.counts[..., value], self.sizes, self.members[value], self.total)
        found: list[Flags] = []
        while len(found) < count and chances.min() <= chance:
            centre, size = np.unravel_index(chances.argmin(), chances.shape)
            found.append(np.bincount(self.rows[centre, : self.sizes[size]], minlength=self.total) > 0)
            chances[found[-1][self.rows[:, 0]]] = chances[centre] = np.inf
        return found


def scan(styles: Vectors, codes: Indices, values: int) -> Scan:
    """As the vectors are, and whitened, where a faint look weighs as much as a bold one."""
    centred, total = styles - styles.mean(axis=0), len(codes)
    sizes = np.unique(np.geomspace(SMALLEST, np.clip(total // 2, SMALLEST, LARGEST), SIZES).round().astype(np.int64))
    shells, rows, counts = sizes.searchsorted(np.arange(sizes[-1]), side="right"), [], []
    for seed, points in enumerate((centred, unit(centred @ whitening(centred, 0.5)))):
        centres = sample_rows(total, CENTRES, seed)
        for start in range(0, len(centres), AT_ONCE):
            near = nearest_first(points, centres[start : start + AT_ONCE], sizes[-1])
            cells = (np.arange(len(near))[:, None] * len(sizes) + shells) * values + codes[near]
            tally = np.bincount(cells.ravel(), minlength=len(near) * len(sizes) * values)
            rows.append(near)
            counts.append(tally.reshape(len(near), len(sizes), values).cumsum(axis=1, dtype=np.int16))
    return Scan(np.concatenate(rows), sizes, np.concatenate(counts), np.bincount(codes, minlength=values), total)
