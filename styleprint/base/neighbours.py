"""Euclidean nearest neighbours in bounded memory, and k-means."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from styleprint.base.arrays import Indices, Vectors

NEIGHBOURS = 10
CELL_ROWS = 1000
WORTH_THREADS = 2e9  # multiplications in one pass


@contextmanager
def faiss_for(products: int) -> Iterator[Any]:
    """faiss, on one thread if the job is small: on a busy machine its threads would mostly wait for each other."""
    import faiss  # on first use, to keep the runner's start-up short

    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(threads if products >= WORTH_THREADS else 1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(threads)


def squares_and_rows(queries: Vectors, vectors: Vectors, k: int) -> tuple[Vectors, Indices]:
    centre = vectors.mean(axis=0)  # distances come from dot products, which lose digits far from the origin
    with faiss_for(len(queries) * vectors.size) as faiss:
        squares, rows = faiss.knn(queries - centre, vectors - centre, min(k, len(vectors)))
    return squares, rows


def nearest(queries: Vectors, vectors: Vectors, k: int) -> Indices:
    """Rows of `vectors` [len(queries), min(k, len(vectors))], nearest first."""
    return squares_and_rows(queries, vectors, k)[1]


def nearest_distances(queries: Vectors, vectors: Vectors, k: int) -> Vectors:
    distances: Vectors = np.sqrt(squares_and_rows(queries, vectors, k)[0].clip(min=0))
    return distances


def nearby(vectors: Vectors, k: int) -> tuple[Vectors, Indices]:
    """Each row's distances to its `k` nearest, itself among them, and their rows, which are -1 for none.

    Among many rows it looks only in the row's own cell, so that time does not grow by their square.
    """
    cells = f"IVF{len(vectors) // CELL_ROWS}," if len(vectors) > 4 * CELL_ROWS else ""
    with faiss_for(CELL_ROWS * vectors.size) as faiss:
        index, centred = faiss.index_factory(vectors.shape[1], f"{cells}Flat"), vectors - vectors.mean(axis=0)
        index.train(centred)
        index.add(centred)
        squares, rows = index.search(centred, k)
    return np.sqrt(squares.clip(min=0)), rows


def nearest_others(vectors: Vectors, k: int = NEIGHBOURS, rows: Indices | None = None) -> Indices:
    """The neighbours of each of `rows` (all by default), itself left out."""
    rows = np.arange(len(vectors)) if rows is None else rows
    found = nearest(vectors[rows], vectors, k + 1)
    itself_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, itself_last, axis=1)[:, :-1]


def nearest_of_other_groups(vectors: Vectors, groups: Indices, rows: Indices, k: int = NEIGHBOURS) -> Indices:
    """The neighbours of each of `rows` among the vectors of another group; fewer if a group leaves fewer."""
    sizes = np.bincount(groups)
    k = min(k, len(vectors) - int(sizes.max()))
    found = np.empty((len(rows), k), np.int64)
    small = sizes[groups[rows]] <= 10 * k
    if small.any():  # one wide search is cheaper than one for each of many small groups
        wide = nearest(vectors[rows[small]], vectors, 11 * k)
        own_last = np.argsort(groups[wide] == groups[rows[small], None], axis=1, kind="stable")
        found[small] = np.take_along_axis(wide, own_last[:, :k], axis=1)
    for group in np.unique(groups[rows[~small]]):
        inside, others = groups[rows] == group, np.flatnonzero(groups != group)
        found[inside] = others[nearest(vectors[rows[inside]], vectors[others], k)]
    return found


def k_means(vectors: Vectors, count: int, seed: int = 0, rounds: int = 20, tries: int = 3) -> Vectors:
    """The centres [count, D] of the best of some tries."""
    with faiss_for(count * vectors.size) as faiss:
        search = faiss.Kmeans(vectors.shape[1], count, niter=rounds, nredo=tries, seed=seed, min_points_per_centroid=1)
        search.train(vectors)
    return np.asarray(search.centroids)


def settled(vectors: Vectors, centres: Vectors, rounds: int = 20) -> Vectors:
    """Where k-means takes `centres`."""
    everything = {"min_points_per_centroid": 1, "max_points_per_centroid": len(vectors)}
    with faiss_for(len(centres) * vectors.size) as faiss:
        search = faiss.Kmeans(vectors.shape[1], len(centres), niter=rounds, **everything)
        search.train(vectors, init_centroids=centres)
    return np.asarray(search.centroids)
