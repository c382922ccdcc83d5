"""Plain things to measure of how an image looks, each of which a person has a word for."""

from typing import Any

import cv2
import numpy as np

from styleprint.analysis.strokes import measure_strokes
from styleprint.base.arrays import Vectors
from styleprint.images.reader import Pixels

TRAITS = (
    *("brightness", "contrast", "sharpness", "grain", "flat areas", "amount of detail", "side light", "vignetting"),
    *("saturation", "warmth", "green tint", "colour noise"),
    *("stroke weight", "slant", "width of the figure", "height of the figure"),
)


def size_of(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def tone_and_texture(grey: Vectors) -> list[float]:
    soft, softer = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 2.5)
    fine, coarse, half, rim = np.abs(grey - soft), soft - softer, len(grey) // 2, len(grey) // 4
    return [
        grey.mean(),
        grey.std(),
        np.log((size_of(fine) + 0.1) / (size_of(coarse) + 0.1)),
        np.log(np.median(fine) + 0.1),
        (fine < 0.3).mean(),
        np.abs(coarse).mean(),
        np.log((grey[:, :half].mean() + 8) / (grey[:, half:].mean() + 8)),
        np.log((grey[rim:-rim, rim:-rim].mean() + 8) / (grey.mean() + 8)),
    ]


def colour(image: Vectors) -> list[float]:
    if image.shape[2] == 1:
        return [0.0] * 4
    red, green, blue = cv2.split(image)
    means, opposed = np.log(np.array(cv2.mean(image)[:3]) + 8), red - blue
    return [
        np.hypot(opposed, green - (red + blue) / 2).mean(),
        means[0] - means[2],
        means[1] - (means[0] + means[2]) / 2,
        np.log(np.abs(opposed - cv2.GaussianBlur(opposed, (0, 0), 1.5)).mean() + 0.1),
    ]


def measure_traits(images: Pixels) -> Vectors:
    """[N, len(TRAITS)], each in a unit of its own."""
    rows = []
    for image in images:
        grey = image if image.shape[2] == 1 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None]
        figure = measure_strokes(grey[None])[0]
        rows.append([*tone_and_texture(grey[..., 0].astype(np.float32)), *colour(image.astype(np.float32)), *figure])
    return np.array(rows, np.float32)
