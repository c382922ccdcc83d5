"""The main directions of the style vectors, each with rows that lie along it and the traits that change."""

from typing import NamedTuple

import numpy as np

from styleprint.analysis.layouts import main_directions
from styleprint.analysis.words.descriptions import Difference, changes_along
from styleprint.base.arrays import Indices, Vectors

ENDS = 0.02  # the share of the images that lie beyond each end


class Explained(NamedTuple):
    axis: Vectors  # [D], of unit length
    share: float  # of the vectors' variance
    rows: Indices  # from its low end to its high end
    places: Vectors  # of those rows, in deviations
    changes: list[Difference]  # toward its high end


def along(places: Vectors, styles: Vectors, steps: int) -> Indices:
    """Near each of evenly spaced places, the most typical of the rows that lie there."""
    rows: list[int] = []
    low, high = np.quantile(places, [ENDS, 1 - ENDS])
    for place in np.linspace(low, high, min(steps, len(places))):
        gaps = np.abs(places - place)
        gaps[rows] = np.inf
        near = np.argsort(gaps)[: max(1, len(places) // (4 * steps))]
        rows.append(int(near[np.linalg.norm(styles[near] - styles[near].mean(axis=0), axis=1).argmin()]))
    return np.array(rows)[places[rows].argsort()]


def explain_directions(styles: Vectors, measured: Indices, traits: Vectors, count: int, steps: int) -> list[Explained]:
    """`traits` are those of the rows `measured`. A direction's high end is where its first trait is high."""
    centred = styles - styles.mean(axis=0)
    axes = main_directions(styles, count)
    places, directions = centred @ axes.T, []
    for axis, own in zip(axes, places.T, strict=True):
        if own.std() <= 1e-5 * np.abs(styles).max():  # rounding alone
            break
        changes, rows = changes_along(traits, own[measured]), along(own, styles, steps)
        if changes and changes[0].size < 0:
            axis, own, rows = -axis, -own, rows[::-1]
            changes = [change.opposite for change in changes]
        share = float(own.var() / centred.var(axis=0).sum())
        directions.append(Explained(axis, share, rows, own[rows] / own.std(), changes))
    return directions
