"""Placing thumbnails on a grid so that near cells are near in style, and each group keeps together."""

import math
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from styleprint.analysis.layouts import main_directions
from styleprint.base.arrays import Indices, Vectors
from styleprint.images.reader import Pixels

DIMENSIONS = 32
ROUNDS = 50
AT_ONCE = 100  # cells that trade their images
LAST_REACH = 0.8  # cells
TOGETHER = 1.0  # the weight of an image's group, beside that of its style


def features_of(styles: Vectors, groups: Indices) -> Vectors:
    main = (styles - styles.mean(axis=0)) @ main_directions(styles, DIMENSIONS).T
    main /= np.sqrt(main.var(axis=0).sum()) + 1e-12
    return np.column_stack([main, TOGETHER * (groups[:, None] == np.unique(groups))]).astype(np.float32)


def surroundings(values: Vectors, columns: int, reach: float) -> Vectors:
    """Each cell's weighted mean of those about it. The last row may be short."""
    grid = as_grid(np.pad(values, ((0, 0), (0, 1)), constant_values=1), columns)
    steps = np.arange(columns, dtype=np.float32)
    gaps = np.abs(steps[:, None] - steps) / reach
    weights = np.exp(-(gaps**2) / 2, dtype=np.float32) * (gaps < 4)  # tiny floats would be slow
    blurred = np.tensordot(weights[: len(grid), : len(grid)], weights @ grid, 1).reshape(-1, grid.shape[2])
    means: Any = blurred[: len(values), :-1] / blurred[: len(values), -1:]
    return means


def grid_order(styles: Vectors, groups: Indices) -> tuple[Indices, int]:
    """The row in each cell, in reading order, and the number of columns.

    Near cells trade their images until each is most like its surroundings, which narrow from round to round.
    """
    columns, features, draws = math.ceil(math.sqrt(len(styles))), features_of(styles, groups), np.random.default_rng(0)
    places, order = np.column_stack(np.divmod(np.arange(len(styles)), columns)), np.argsort(features[:, 0])
    for reach in np.geomspace(max(columns / 4, LAST_REACH), LAST_REACH, ROUNDS):
        wanted, side = surroundings(features[order], columns, reach), max(math.isqrt(AT_ONCE), int(6 * reach))
        blocks = (places + draws.integers(side, size=2)) // side @ (columns + 1, 1)
        for block in np.unique(blocks):
            own = draws.permutation(np.flatnonzero(blocks == block))
            for cells in np.array_split(own, math.ceil(len(own) / AT_ONCE)):
                order[cells] = order[cells][linear_sum_assignment(-wanted[cells] @ features[order[cells]].T)[1]]
    return order, columns


def as_grid(values: Any, columns: int) -> Any:
    """[rows, columns, ...], with zeros after the last cell."""
    grid = np.zeros((columns * math.ceil(len(values) / columns), *values.shape[1:]), values.dtype)
    grid[: len(values)] = values
    return grid.reshape(-1, columns, *values.shape[1:])


def mosaic(cells: Pixels, columns: int) -> Pixels:
    picture: Pixels = np.concatenate(np.concatenate(as_grid(cells, columns), axis=1), axis=1)
    return picture


def pins(groups: Indices, columns: int) -> list[tuple[int, int]]:
    """Group and cell: the deepest inside each large piece of the cells' `groups`, which count from 1."""
    grid, found = np.pad(as_grid(groups, columns), 1), []
    for group in np.unique(groups).tolist():
        inside = (grid == group).astype(np.uint8)
        depths = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
        pieces: Any = cv2.connectedComponents(inside, connectivity=4)[1][1:-1, 1:-1]
        sizes = np.bincount(pieces[pieces > 0])
        found += [
            (group, int((depths * (pieces == piece)).argmax())) for piece in np.flatnonzero(sizes > sizes.max() / 5)
        ]
    return found
