"""Raw pixels as vectors: the baseline that every score stands beside."""

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.images.reader import Pixels
from styleprint.images.spec import resize

SIDE = 32


def pixel_vectors(images: Pixels) -> Vectors:
    """[N, values] in 0..1, at no more than 32 px."""
    if images.shape[1] > SIDE:
        images = np.stack([resize(image, SIDE, SIDE) for image in images])
    return np.divide(images.reshape(len(images), -1), 255, dtype=np.float32)
