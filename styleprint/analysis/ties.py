"""How a label's values fall into the groups, and how well style gives the label away."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from styleprint.analysis.labelled.scores import group_sizes, same_share
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.neighbours import nearest_others

QUERIES = 3000
CLEAR = 4  # standard deviations above what independence gives
FEWEST = 5
CROWDED = 1.2  # times the others' share: among a million images, far less is clear


class Pair(NamedTuple):
    cluster: int
    share: float  # of the value's images, that are in the cluster
    usual: float  # of the other images


class Value(NamedTuple):
    value: str
    counts: list[int]  # in each cluster
    pairs: list[Pair]  # every cluster that it crowds into, the clearest first


class Tie(NamedTuple):
    label: str
    values: list[Value]  # the most clearly tied first
    match: float  # share of style neighbours with the same value
    chance: float

    @property
    def strength(self) -> float:
        """0 if style says nothing about the label, 1 if it gives it away."""
        return max(0.0, (self.match - self.chance) / max(1 - self.chance, 1e-9))


def tied_values(names: Sequence[str], counts: Indices) -> list[Value]:
    """From the counts [values, clusters]."""
    sizes, of_cluster, total = counts.sum(axis=1, keepdims=True), counts.sum(axis=0), counts.sum()
    rate, shares, usual = of_cluster / total, counts / sizes, (of_cluster - counts) / (total - sizes)
    excess = (counts - sizes * rate) / np.sqrt(sizes * rate * (1 - rate) * (1 - sizes / total) + 1e-9)
    excess[(excess <= CLEAR) | (counts < FEWEST) | (shares < CROWDED * usual)] = 0
    values = []
    for row in np.lexsort((-sizes[:, 0], -excess.max(axis=1))).tolist():
        clusters = np.argsort(-excess[row])[: np.count_nonzero(excess[row])].tolist()
        pairs = [Pair(cluster, float(shares[row, cluster]), float(usual[row, cluster])) for cluster in clusters]
        values.append(Value(names[row], counts[row].tolist(), pairs))
    return values


def given_away(styles: Vectors, values: Sequence[str | None]) -> tuple[float, float]:
    """The share of style neighbours that have an image's value, and that of any other images."""
    rows = np.flatnonzero([value is not None for value in values])
    known = np.array(values, object)[rows]
    if len(rows) < 2:
        return 0.0, 0.0
    codes, queries = (
        np.unique(known, return_inverse=True)[1],
        sample_rows(len(rows), QUERIES),
    )
    match = same_share(codes, queries, nearest_others(styles[rows], rows=queries))
    return match, float((group_sizes(codes)[queries] - 1).mean() / (len(rows) - 1))


def find_ties(
    make_ups: Sequence[Mapping[str, Mapping[str, int]]], styles: Vectors, labels: Mapping[str, Sequence[str | None]]
) -> list[Tie]:
    """Strongest first, from each cluster's counts by label and value, and from a sample's styles and labels.

    A label with one value, or with another value for nearly every image, has none.
    """
    ties = []
    for label, values in labels.items():
        held = [make_up[label] for make_up in make_ups]
        names = sorted(set().union(*held))
        if 1 < len(names) < 0.9 * sum(sum(counts.values()) for counts in held):
            counts = np.array([[counts.get(name, 0) for counts in held] for name in names])
            ties.append(Tie(label, tied_values(names, counts), *given_away(styles, values)))
    return sorted(ties, key=lambda tie: -tie.strength)
