"""Which labels and splits are tied to which styles. Such a tie is a shortcut that a classifier can take."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from styleprint.analysis.scores import group_sizes, same_share
from styleprint.analysis.truth import label_names
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.neighbours import nearest_others
from styleprint.data.labels.vocabulary import label_codes

QUERIES = 3000
PAIRS_SHOWN = 6
CLEAR = 4  # standard deviations above what independence gives


class Pair(NamedTuple):
    value: str
    cluster: int
    share: float  # of the value's images, that are in the cluster
    usual: float  # of the other images


class Tie(NamedTuple):
    label: str
    values: int
    match: float  # share of style neighbours with the same value
    chance: float
    pairs: list[Pair]

    @property
    def strength(self) -> float:
        """0 if style says nothing about the label, 1 if it gives it away."""
        return max(0.0, (self.match - self.chance) / (1 - self.chance))


def strongest_pairs(values: Sequence[str], clusters: Indices) -> list[Pair]:
    of_value, of_cluster, total = Counter(values), np.bincount(clusters), len(values)
    scored = []
    for (value, cluster), count in Counter(zip(values, clusters.tolist(), strict=True)).items():
        rate, size = of_cluster[cluster] / total, of_value[value]
        excess = (count - size * rate) / np.sqrt(size * rate * (1 - rate) * (1 - size / total) + 1e-9)
        if excess > CLEAR and count >= 5:
            scored.append((excess, Pair(value, cluster, count / size, (of_cluster[cluster] - count) / (total - size))))
    return [pair for _, pair in sorted(scored, reverse=True)[:PAIRS_SHOWN]]


def find_ties(styles: Vectors, clusters: Indices, labels: Sequence[dict[str, str]]) -> list[Tie]:
    """Strongest first. A label with one value, or with another value for every image, has none."""
    ties = []
    for name in label_names(labels):
        rows = np.flatnonzero([name in row for row in labels])
        values = [labels[row][name] for row in rows.tolist()]
        if 1 < len(set(values)) < len(values):
            codes, queries = label_codes(labels, name)[rows], sample_rows(len(rows), QUERIES)
            match = same_share(codes, queries, nearest_others(styles[rows], rows=queries))
            chance = float((group_sizes(codes)[queries] - 1).mean() / (len(rows) - 1))
            ties.append(Tie(name, len(set(values)), match, chance, strongest_pairs(values, clusters[rows])))
    return sorted(ties, key=lambda tie: -tie.strength)
