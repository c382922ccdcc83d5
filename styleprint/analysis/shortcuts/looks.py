"""A look as a direction: what moves an image away from the others of its own class, alike in every class.

A class's subject is in its mean, so comparing images within classes takes the subject out of the look.
"""

from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Indices, Vectors, whitening

ROUNDS = 12
RIDGE, RIDGE_ROWS = 0.03, 60  # few rows need more
PRIOR_ROWS = 5  # at the overall mean, that each class is taken to have
SHARES = (0.01, 0.9)  # of a class that has a look, so that the label alone never decides
USUAL = 0.58  # the share of the average class from which having a look is the rule, and lacking it the look


class Looks(NamedTuple):
    """Along each, images without it lie near 0, and those with it near 1."""

    axes: Vectors  # [D, K]
    offsets: Vectors  # [K]
    places: Vectors  # [N, K], each found without that row's own part in the axis
    deviations: Vectors  # [2, K]: without, and with
    within_classes: bool  # or they only set whole classes apart

    @property
    def separations(self) -> Vectors:
        """In deviations. Any cloud that is cut in two gives about 3."""
        apart: Vectors = np.reciprocal(self.deviations.mean(axis=0))
        return apart


def log_odds(shares: Vectors) -> Vectors:
    held = np.clip(shares, *SHARES)
    odds: Vectors = np.log(held / (1 - held))
    return odds


class Classes:
    def __init__(self, styles: Vectors, codes: Indices) -> None:
        """Every code up to the largest has rows."""
        self.codes, self.order, self.sizes = codes, codes.argsort(kind="stable"), np.bincount(codes)
        self.centre, within = styles.mean(axis=0), styles - self.means(styles)
        self.whitening = whitening(within, RIDGE + RIDGE_ROWS / len(styles))
        self.whole, self.within = (styles - self.centre) @ self.whitening, within @ self.whitening

    def sums(self, rows: Vectors) -> Vectors:
        sums: Vectors = np.add.reduceat(rows[self.order], self.sizes.cumsum() - self.sizes, dtype=np.float32)
        return sums

    def means(self, rows: Vectors) -> Vectors:
        """Of each row's class."""
        means: Vectors = (self.sums(rows) + PRIOR_ROWS * rows.mean(axis=0)) / (self.sizes[:, None] + PRIOR_ROWS)
        return means.astype(np.float32)[self.codes]

    def looks(self, have: Vectors, contrasts: Vectors, points: Vectors) -> Looks:
        """`have` [N, K] says how surely each row has each look, and `contrasts` what it weighs in the axis."""
        axes = points.T @ contrasts
        places = self.whole @ axes - np.einsum("ij,ij->i", self.whole, points)[:, None] * contrasts
        sides = [weights / (weights.sum(axis=0) + 1e-6) for weights in (1 - have, have)]
        low, high = (np.einsum("nk,nk->k", weights, places) for weights in sides)
        scale = np.where(high > low, 1 / np.maximum(high - low, 1e-6), 0).astype(np.float32)
        places = (places - low) * scale
        spreads = [np.einsum("nk,nk->k", weights, np.square(places - side)) for side, weights in enumerate(sides)]
        axes = self.whitening @ axes * scale
        return Looks(
            axes, -self.centre @ axes - low * scale, places, np.sqrt(np.stack(spreads) + 1e-4), points is self.within
        )

    def own_looks(self, values: Indices) -> Looks:
        """What sets each of these classes apart as a whole."""
        have = (self.codes[:, None] == values).astype(np.float32)
        return self.looks(have, have - have.mean(axis=0), self.whole)

    def grown_looks(self, have: Vectors) -> Looks:
        """From rough first guesses, by expectation and maximisation. Each class has its own share of each look."""
        for _ in range(ROUNDS):
            shares = self.means(have)
            looks, usual = self.looks(have, have - shares, self.within), have.mean(axis=0)
            variance = (np.stack([1 - usual, usual]) * np.square(looks.deviations)).sum(axis=0)
            have = (1 + np.tanh((log_odds(shares) + (looks.places - 0.5) / variance) / 2)) / 2
        return looks

    def rarer_ways(self, looks: Looks) -> Looks:
        """Each look, or its opposite, or both if it is not clear which of them is the rule."""
        usual = (self.sums((looks.places > 0.5).astype(np.float32)) / self.sizes[:, None]).mean(axis=0)
        kept = np.concatenate([usual, 1 - usual]) <= USUAL
        opposites = (-looks.axes, 1 - looks.offsets, 1 - looks.places, looks.deviations[::-1])
        axes, offsets, places, deviations = (
            np.concatenate(pair, axis=-1)[..., kept] for pair in zip(looks[:4], opposites, strict=True)
        )
        return Looks(axes, offsets, places, deviations, looks.within_classes)
