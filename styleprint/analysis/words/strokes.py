"""Thickness, slant, width and height, measured from the pixels of handwriting: its style where no label names one."""

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.images.reader import Pixels


def measure_strokes(images: Pixels) -> Vectors:
    """[N, 4] from grey images [N, S, S, 1] of light ink on dark, or dark ink on light."""
    ink = images[..., 0].astype(np.float32) / 255
    ink = np.abs(ink - np.median(ink[:, [0, -1]], axis=(1, 2), keepdims=True))
    mass = ink.sum(axis=(1, 2)) + 1e-6
    down, across = np.gradient(ink, axis=(1, 2))
    outline = np.sqrt(down * down + across * across).sum(axis=(1, 2)) + 1e-6
    y, x = (np.vander(np.arange(side, dtype=np.float32), 3, increasing=True) for side in ink.shape[1:])
    (_, mean_x, xx), (mean_y, xy, _), (yy, _, _) = (y.T @ ink @ x).astype(np.float32).transpose(1, 2, 0) / mass
    covariance = xy - mean_x * mean_y
    slant = covariance / np.maximum(yy - mean_y**2, 1e-6)
    width = np.sqrt(np.maximum(xx - mean_x**2 - slant * covariance, 0))
    return np.stack([2 * mass / outline, slant, width, np.sqrt(np.maximum(yy - mean_y**2, 0))], axis=1)
