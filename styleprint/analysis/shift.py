"""Whether two sets of vectors come from one source, and which of the new ones make the difference."""

from typing import NamedTuple

import numpy as np

from styleprint.analysis.strangeness import Strangeness
from styleprint.base.arrays import Vectors, unit, whitening

SHUFFLES = 1999
SHARPNESS = 3.0
COPIES = 0.5  # a cosine; above it images are alike as shots of one scene are, which says nothing more of their look
RIDGE, RIDGE_ROWS = 0.02, 30  # few rows need more
ROUNDS = 2  # with more, fair images that were listed by mistake draw in their like
MISTAKE = 2.6  # a fair image that is listed costs this much of what a changed one gains


def kernel(cosines: Vectors) -> Vectors:
    likeness: Vectors = np.exp(SHARPNESS * (cosines - 1))
    return likeness


def space_of(vectors: Vectors) -> tuple[Vectors, Vectors]:
    centre = vectors.mean(axis=0)
    return centre, whitening(vectors - centre, RIDGE + RIDGE_ROWS / len(vectors))


def centred_pairs(vectors: Vectors) -> Vectors:
    """[N, N]: how much more alike each two are than each is with all."""
    centre, matrix = space_of(vectors)
    points, count = unit((vectors - centre) @ matrix), len(vectors)
    pairs = kernel((points @ points.T).clip(max=COPIES))
    np.fill_diagonal(pairs, 0)
    usual = pairs.sum(axis=0) / (count - 2) - pairs.sum() / (2 * (count - 1) * (count - 2))
    pairs -= usual
    pairs -= usual[:, None]
    np.fill_diagonal(pairs, 0)
    return pairs


def shift_p_value(old: Vectors, new: Vectors) -> float:
    """A permutation test. New images may be too like each other (the kernel's mean discrepancy), or too strange."""
    both = np.concatenate([old, new])
    is_new = np.repeat(np.arange(len(both))[None] >= len(old), 1 + SHUFFLES, axis=0)
    is_new[1:] = np.random.default_rng(0).permuted(is_new[1:], axis=1)
    draws = is_new.astype(np.float32)
    strange = 1 / (1 + np.argsort(np.argsort(-Strangeness(both).scores(both), kind="stable")))
    figures = np.stack([np.einsum("sn,sn->s", draws @ centred_pairs(both), draws), draws @ strange.astype("f4")])
    # For each draw, the fewest that reach one of its figures. Comparing these allows for having tried two.
    reached = np.min([len(row) - np.sort(row).searchsorted(row) for row in figures], axis=0)
    return float((reached <= reached[0]).mean())


class Changed(NamedTuple):
    """An image is changed if its score is at least `least`."""

    scores: Vectors  # of the new images that it was fitted to, each without its own part in the fit
    old_scores: Vectors
    least: float
    centre: Vectors
    whitening: Vectors
    points: Vectors
    weights: Vectors

    def scores_of(self, vectors: Vectors) -> Vectors:
        """For other images."""
        scores: Vectors = (kernel(unit((vectors - self.centre) @ self.whitening) @ self.points.T) + 1) @ self.weights
        return scores


def best_cut(old: Vectors, new: Vectors) -> float:
    """The score above which the new images most outnumber those that a fair batch would have."""
    falling = np.sort(new)[::-1]
    listed, fair = np.arange(1, len(new) + 1), (1 - np.sort(old).searchsorted(falling) / len(old)) * len(new)
    loose = listed - fair
    strict = listed - MISTAKE * (1 - loose.max() / len(new)) * fair  # the changed ones take the place of fair ones
    # Where a known look has only become commoner, no image is very likely to be one of the additional ones.
    return float(falling[(strict if strict.max() >= loose.max() / 4 else loose).argmax()])


def find_changed(old: Vectors, new: Vectors) -> Changed:
    """Kernel ridge regression tells the new from the old; then the listed ones from all others."""
    centre, matrix = space_of(old)
    points = unit((np.concatenate([old, new]) - centre) @ matrix)
    inverse = np.linalg.inv(kernel(points @ points.T) + 1 + np.eye(len(points), dtype=np.float32))
    targets = (np.arange(len(points)) >= len(old)).astype(np.float32)
    for _ in range(ROUNDS):
        weights = inverse @ targets
        scores = targets - weights / inverse.diagonal()
        least = best_cut(scores[: len(old)], scores[len(old) :])
        targets[len(old) :] = scores[len(old) :] >= least
    return Changed(scores[len(old) :], scores[: len(old)], least, centre, matrix, points, weights)
