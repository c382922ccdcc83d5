"""Style clusters, and how well each survives resampling."""

from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.neighbours import k_means, nearest

CANDIDATES = (3, 4, 6, 8, 12, 16)
RESAMPLES = 5
FITTED_ON = 10_000
NEARLY_BEST = 0.1  # of stability: within it, more clusters say more


class Clusters(NamedTuple):
    centres: Vectors  # the largest cluster first
    stability: Vectors  # each one's mean Jaccard overlap with its best match after resampling


def assign(vectors: Vectors, centres: Vectors) -> Indices:
    return nearest(vectors, centres, 1)[:, 0]


def best_overlaps(first: Indices, second: Indices, count: int) -> Vectors:
    shared = np.bincount(first * count + second, minlength=count * count).reshape(count, count)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    overlaps: Vectors = (shared / np.maximum(either, 1)).max(axis=1)
    return overlaps


def cluster_into(vectors: Vectors, count: int) -> Clusters:
    centres, draws = k_means(vectors, count, seed=0), np.random.default_rng(0)
    members = assign(vectors, centres)
    resampled = (k_means(draws.choice(vectors, len(vectors)), count, seed + 1) for seed in range(RESAMPLES))
    stability = np.mean([best_overlaps(members, assign(vectors, other), count) for other in resampled], axis=0)
    sizes = np.bincount(members, minlength=count)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return Clusters(centres[order], stability[order])


def find_clusters(vectors: Vectors, count: int | None = None) -> Clusters:
    vectors = vectors[sample_rows(len(vectors), FITTED_ON)]
    counts = [min(count, len(vectors))] if count else [k for k in CANDIDATES if 10 * k <= len(vectors)] or [1]
    tried = [cluster_into(vectors, k) for k in counts]
    best = max(clusters.stability.mean() for clusters in tried)
    return [clusters for clusters in tried if clusters.stability.mean() >= best - NEARLY_BEST][-1]
