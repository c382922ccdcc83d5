"""Placing thumbnails on a grid so that near cells are near in style."""

import math

import numpy as np
from sklearn.manifold import TSNE

from styleprint.base.arrays import Indices, Vectors


def flatten(styles: Vectors) -> Vectors:
    """Two dimensions, by t-SNE."""
    if len(styles) < 10 or styles.shape[1] < 2 or not styles.std(axis=0).any():
        return np.zeros((len(styles), 2), np.float32)
    points: Vectors = TSNE(perplexity=min(30, len(styles) // 4), max_iter=400, random_state=0).fit_transform(styles)
    return points


def grid_order(points: Vectors) -> tuple[Indices, int]:
    """The row of `points` in each cell, in reading order, and the number of columns.

    Cells and points are halved together, along the cells' longer side, until one of each is left.
    """
    columns = math.ceil(math.sqrt(len(points)))
    places = np.column_stack(np.divmod(np.arange(len(points)), columns))
    order = np.empty(len(points), np.int64)

    def share_out(cells: Indices, rows: Indices) -> None:
        if len(cells) == 1:
            order[cells] = rows
            return
        axis = np.ptp(places[cells], axis=0).argmax()
        first = places[cells, axis] < places[cells, axis].mean()
        rows = rows[np.argsort(points[rows, axis], kind="stable")]
        share_out(cells[first], rows[: first.sum()])
        share_out(cells[~first], rows[first.sum() :])

    share_out(np.arange(len(points)), np.arange(len(points)))
    return order, columns
