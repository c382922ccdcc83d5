"""Fixed changes of style, for the isolation figure."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from styleprint.images.reader import Pixels


def restroke(image: Pixels, operation: Callable[..., Any]) -> Any:
    extreme = operation(image, np.ones((3, 3), np.uint8), iterations=max(1, round(len(image) / 32)))
    return cv2.addWeighted(image, 0.4, extreme.reshape(image.shape), 0.6, 0)


def reshape(image: Pixels, width: float = 1, shear: float = 0) -> Any:
    centre = (len(image) - 1) / 2
    matrix = np.array([[width, shear, centre * (1 - width - shear)], [0, 1, 0]])
    return cv2.warpAffine(image, matrix, image.shape[:2], borderMode=cv2.BORDER_REPLICATE)


def tint(image: Pixels, gains: tuple[float, float, float]) -> Any:
    return (image * np.array(gains)).clip(0, 255).astype(np.uint8)


EDITS: list[Callable[[Pixels], Any]] = [
    partial(restroke, operation=cv2.dilate),
    partial(restroke, operation=cv2.erode),
    partial(reshape, shear=0.3),
    partial(reshape, shear=-0.3),
    partial(reshape, width=1.25),
    partial(reshape, width=0.75),
]
COLOUR_EDITS: list[Callable[[Pixels], Any]] = [partial(tint, gains=(1.2, 1, 0.7)), partial(tint, gains=(0.7, 1, 1.2))]


def edited(images: Pixels) -> Pixels:
    """[edits, N, S, S, C]."""
    edits = EDITS + COLOUR_EDITS * (images.shape[-1] == 3)
    return np.array([[edit(image).reshape(image.shape) for image in images] for edit in edits], np.uint8)
