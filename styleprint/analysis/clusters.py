"""Style clusters: how many there are, where they lie, and how well each survives resampling."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.neighbours import k_means, nearest, settled

MOST = 16
FEWEST_MEMBERS = 8  # on average
WORTH = 0.035  # the share of the variance that each further cluster must explain
ROUNDING = 1e-3  # copies of one image differ by less than this share of their vector
RESAMPLES = 5
FITTED_ON = 10_000
TREE_ROWS = 1500  # Ward's tree takes time and memory by their square


class Clusters(NamedTuple):
    centres: Vectors  # the largest cluster first
    stability: Vectors  # each one's mean Jaccard overlap with its best match after resampling


def assign(vectors: Vectors, centres: Vectors) -> Indices:
    return nearest(vectors, centres, 1)[:, 0]


def squared_distances(vectors: Vectors, centres: Vectors) -> Vectors:
    squares: Vectors = (
        np.square(vectors).sum(axis=1)[:, None] - 2 * vectors @ centres.T + np.square(centres).sum(axis=1)
    )
    return squares.clip(0)


def spread_about(vectors: Vectors, centres: Vectors) -> float:
    return float(squared_distances(vectors, centres).min(axis=1).mean())


def fitted_centres(vectors: Vectors, counts: Sequence[int], seed: int = 0) -> Iterator[Vectors]:
    """The better of k-means from random rows, which may halve one look and join two others, and from Ward's tree."""
    from scipy.cluster.hierarchy import fcluster, ward  # on first use, to keep start-up short

    few = vectors[sample_rows(len(vectors), TREE_ROWS, seed)]
    pairs = np.sqrt(squared_distances(few, few)[np.triu_indices(len(few), 1)])
    tree = ward(pairs)
    for count in counts:
        branches = fcluster(tree, count, "maxclust")
        from_tree = np.stack([few[branches == branch].mean(axis=0) for branch in np.unique(branches)])
        tries = (settled(vectors, start) for start in (from_tree, k_means(few, count, seed)))
        yield min(tries, key=lambda centres: spread_about(vectors, centres))


def best_overlaps(first: Indices, second: Indices, count: int) -> Vectors:
    shared = np.bincount(first * count + second, minlength=count * count).reshape(count, count)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    overlaps: Vectors = (shared / np.maximum(either, 1)).max(axis=1).astype(np.float32)
    return overlaps


def stability_of(vectors: Vectors, centres: Vectors) -> Vectors:
    members, draws, overlaps = assign(vectors, centres), np.random.default_rng(0), []
    for seed in range(RESAMPLES):
        (others,) = fitted_centres(draws.choice(vectors, min(len(vectors), TREE_ROWS)), [len(centres)], seed + 1)
        overlaps.append(best_overlaps(members, assign(vectors, others), len(centres)))
    stability: Vectors = np.mean(overlaps, axis=0)
    return stability


def find_clusters(vectors: Vectors, count: int | None = None) -> Clusters:
    """`count` clusters, or as many as are worth it. There are fewer if fewer vectors differ."""
    vectors = vectors[sample_rows(len(vectors), FITTED_ON)]
    mean = vectors.mean(axis=0)
    vectors = vectors - mean  # distances come from dot products, which lose digits far from the origin
    most = min(count or min(MOST, len(vectors) // FEWEST_MEMBERS), len(np.unique(vectors, axis=0)))
    if most < 2 or vectors.var(axis=0).sum() <= np.square(ROUNDING * mean).sum():
        return Clusters(mean[None], np.ones(1, np.float32))
    tried = fitted_centres(vectors, [most] if count else range(2, most + 1))
    price = WORTH * vectors.var(axis=0).sum()
    centres = min(tried, key=lambda centres: spread_about(vectors, centres) + price * len(centres))
    sizes = np.bincount(assign(vectors, centres), minlength=len(centres))
    centres = centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    return Clusters(centres + mean, stability_of(vectors, centres))
