"""Whether a faster way of embedding gives vectors close enough to be used by default."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.neighbours import nearest_others
from styleprint.images.reader import Pixels

MOST_MOVEMENT = 0.2
LEAST_AGREEMENT = 0.9
TRIAL_IMAGES = 256


class Fidelity(NamedTuple):
    gap: float  # the mean distance to the nearest neighbour
    movement: float  # of a vector, on average, as a share of that gap
    agreement: float  # the share of top-10 neighbours that stay

    @property
    def passed(self) -> bool:
        return self.movement < MOST_MOVEMENT and self.agreement >= LEAST_AGREEMENT


def fidelity(exact: Vectors, variant: Vectors) -> Fidelity:
    neighbours = nearest_others(exact)
    gap = float(np.linalg.norm(exact - exact[neighbours[:, 0]], axis=1).mean()) + 1e-12
    if not np.isfinite(variant).all():
        return Fidelity(gap, 1.0, 0.0)
    agreement = (nearest_others(variant)[:, :, None] == neighbours[:, None]).any(axis=2).mean()
    return Fidelity(gap, float(np.linalg.norm(exact - variant, axis=1).mean()) / gap, float(agreement))


class OnTrial:
    """An encoder whose faster variant takes over once it has been faithful on the first images that it was given."""

    def __init__(self, exact: Callable[..., Vectors], fast: Callable[..., Vectors], gap: float) -> None:
        self.exact, self.fast, self.gap = exact, fast, gap
        self.tried, self.faithful = 0, True

    def agrees(self, images: Pixels, exact: Vectors) -> bool:
        return bool(np.linalg.norm(self.fast(image=images) - exact, axis=1).mean() < MOST_MOVEMENT * self.gap)

    def __call__(self, image: Pixels) -> Vectors:
        if self.faithful and self.tried >= TRIAL_IMAGES:
            fast = self.fast(image=image)
            if np.isfinite(fast).all():
                return fast
            self.faithful = False
        exact = self.exact(image=image)
        if self.faithful and not self.tried:  # the images that may overflow
            noise = np.random.default_rng(0).integers(0, 256, image.shape[1:], np.uint8)
            extremes = np.stack([np.zeros_like(noise), np.full_like(noise, 255), noise])
            trial = np.concatenate([image[:10], extremes])
            self.faithful = self.agrees(trial, self.exact(image=trial))
        self.faithful = self.faithful and self.agrees(image, exact)
        self.tried += len(image)
        return exact
