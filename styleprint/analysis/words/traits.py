"""Plain things to measure of how an image looks, each of which a person has a word for."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from styleprint.analysis.words.strokes import measure_strokes
from styleprint.base.arrays import Vectors
from styleprint.images.reader import Pixels


class Trait(NamedTuple):
    less: str
    more: str
    step: float  # a difference that a person would notice: about a third of the deviation among everyday photos
    weight: float = 1.0  # lower if it follows from most other changes, so that their own names come first
    weight_of_less: float = 1.0  # times that. Blur takes away grain and seams, and should be called softer.


MEASURES = {
    "brightness": Trait("darker", "brighter", 10),
    "contrast": Trait("lower in contrast", "higher in contrast", 0.45),
    "sharpness": Trait("softer", "sharper", 0.05),
    "grain": Trait("smoother", "grainier", 0.35, 1.1, 0.8),
    "flat areas": Trait("more textured", "flatter", 0.04, 0.6),
    "amount of detail": Trait("plainer", "busier", 1, 0.6),
    "side light": Trait("lighter on the right", "lighter on the left", 0.06),
    "vignetting": Trait("lighter at the edges", "darker at the edges", 0.07),
    "blockiness": Trait("less compressed", "more compressed", 0.0015, 1, 0.4),
    "frame": Trait("less often framed", "more often framed", 1),
    "plain background": Trait("less often on a plain background", "more often on a plain background", 0.08, 0.8),
    "saturation": Trait("greyer", "more colourful", 0.6, 0.85),
    "warmth": Trait("cooler", "warmer", 0.1),
    "green tint": Trait("more magenta", "greener", 0.04, 0.8),
    "colour noise": Trait("smoother in colour", "noisier in colour", 0.17, 0.6),
    "stroke weight": Trait("thinner", "bolder", 0.5),
    "slant": Trait("leaning more to the right", "leaning more to the left", 0.04),
    "width of the figure": Trait("narrower", "wider", 1),
    "height of the figure": Trait("shorter", "taller", 1),
}
TRAITS = tuple(MEASURES)
OF_A_FIGURE = slice(TRAITS.index("stroke weight"), None)  # these mean something only on a plain background


def size_of(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def median(values: Any) -> Any:
    """Along the last axis. On arrays this small, sorting is several times as fast as NumPy's own."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def blockiness(grey: Vectors) -> float:
    """How strongly small steps recur at one spacing, as at the seams of JPEG's blocks, at whatever scale."""
    peaks = []
    for lines in (grey, grey.T):
        steps = np.abs(np.diff(lines, axis=1))
        seams = (steps[:, 1:-1] / (steps[:, :-2] + steps[:, 1:-1] + steps[:, 2:] + 2)).mean(axis=0)
        amounts = np.abs(np.fft.rfft((seams - seams.mean()) * np.hanning(len(seams))))
        amounts = amounts[len(seams) // 10 :] / len(seams)
        peaks.append(max(amounts.max() - 2.5 * median(amounts), 0))  # a drawing's few edges raise every period alike
    least = np.sort(steps[::4], axis=None)[steps[::4].size // 10]
    return float(min(peaks) / (1 + least**2 / 4))  # grain that was resampled also has a period


def frame(grey: Vectors) -> float:
    """The strongest straight edge that runs along two opposite sides."""
    rim = max(2, len(grey) // 5)
    edges = [median(np.abs(lines[2:] - lines[:-2])) for lines in (grey, grey.T)]
    strength = max(min(edge[:rim].max(), edge[-rim:].max()) / (median(edge) + 4) for edge in edges)
    return max(float(strength), 3.0)  # the textures of unframed pictures reach that


def plain_share(grey: Vectors) -> float:
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    return float((np.abs(border - median(border)) < 6).mean())


def tone_and_texture(grey: Vectors) -> list[float]:
    soft, softer = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 2.5)
    fine, coarse, half, rim = np.abs(grey - soft), soft - softer, len(grey) // 2, len(grey) // 4
    return [
        float(grey.mean()),
        float(grey.std() / (grey.mean() + 8) ** 0.5),
        np.log((size_of(fine) + 0.1) / (size_of(coarse) + 0.1)),
        np.log(np.sort(cv2.blur(fine, (8, 8))[4::8, 4::8], axis=None)[: len(grey) // 4].mean() + 0.1),
        (fine < 0.3).mean(),
        np.abs(coarse).mean(),
        np.log((grey[:, :half].mean() + 8) / (grey[:, half:].mean() + 8)),
        np.log((grey[rim:-rim, rim:-rim].mean() + 8) / (grey.mean() + 8)),
        blockiness(grey),
        frame(grey),
        plain_share(grey),
    ]


def colour(image: Vectors) -> list[float]:
    if image.shape[2] == 1:
        return [0.0] * 4
    red, green, blue = cv2.split(image)
    total, opposed = red + green + blue, red - blue
    levels = np.sort(total[::2, ::2], axis=None)
    highlights = total >= levels[math.ceil(0.9 * (len(levels) - 1))]  # which have the colour of the light
    means, lights = np.log(np.array([cv2.mean(image)[:3], cv2.mean(image, highlights.astype(np.uint8))[:3]]) + 8)
    chroma = cv2.magnitude(cv2.blur(opposed, (5, 5)), cv2.blur(green - (red + blue) / 2, (5, 5)))  # without its noise
    return [
        chroma.mean() / (total.mean() / 3 + 8) ** 0.5,
        means[0] - means[2] + lights[0] - lights[2],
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
    return np.array(rows, np.float32).reshape(-1, len(TRAITS))


def ranked(traits: Vectors) -> Vectors:
    """Each column as centred ranks of unit variance, so that a few extreme images weigh no more than others."""
    columns = [np.unique(column, return_inverse=True, return_counts=True)[1:] for column in traits.T]
    ranks = np.stack([(counts.cumsum() - counts / 2)[place] for place, counts in columns], axis=1) - len(traits) / 2
    scaled: Vectors = (ranks / np.maximum(ranks.std(axis=0), 1e-6)).astype(np.float32)
    return scaled
