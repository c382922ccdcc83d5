"""Measures that tell characters from drawings and pictures, and handwriting from print."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from styleprint.images.ink import at_most, ink_of
from styleprint.images.letters import INK, cut, placed
from styleprint.images.reader import Pixels

LOOKED_AT_PIXELS = 2**18
SIDE = 32
LEVEL = 0.08  # the slope within which an edge is level or upright


class Outline(NamedTuple):
    """Of an image's largest letter, or of all its ink if that is no text. Lengths are in the ink's longer side."""

    colours: float  # how far the image's colours stray from one line; 0 for one ink on one paper
    tones: float  # the area that is neither ink nor paper, for the length of the outline
    parts: int
    stroke_length: float
    stroke_width: float
    ruled: float  # the share of the outline that is level or upright

    @property
    def is_ink(self) -> bool:
        """One ink on one paper, in any two colours."""
        return self.colours < 0.13 and self.tones < 1.5


def outline(ink: Any) -> float:
    return float(np.hypot(*np.gradient(np.pad(ink, 2) / 255)).sum()) + 1e-6


def colours(pixels: Pixels) -> float:
    if pixels.ndim == 2:
        return 0
    small = at_most(pixels, SIDE**2).astype(np.float32)
    steps = np.concatenate([np.diff(small, axis=axis).reshape(-1, 3) for axis in (0, 1)])
    _, second, first = np.linalg.eigvalsh(steps.T @ steps).clip(min=1e-6)
    return float(second / first) ** 0.5


def ruled(square: Pixels) -> float:
    soft = cv2.GaussianBlur(square.astype(np.float32), (0, 0), 0.8)  # or the steps of a bitmap would count
    across, down = np.abs(cv2.Scharr(soft, -1, 1, 0)), np.abs(cv2.Scharr(soft, -1, 0, 1))
    energy = across**2 + down**2
    return float(energy[np.minimum(across, down) < LEVEL * np.maximum(across, down)].sum() / (energy.sum() + 1e-6))


def outline_of(pixels: Pixels) -> Outline:
    ink = ink_of(at_most(pixels, LOOKED_AT_PIXELS))
    letter = max(cut(ink), key=np.sum, default=ink)
    solid, square = (letter > INK).view(np.uint8), placed(letter, SIDE)
    span, edge = max(*cv2.boundingRect(solid)[2:], 1), outline(letter)
    return Outline(
        colours=colours(pixels),
        tones=float(((square > 48) & (square < 180)).sum()) / outline(square),
        parts=cv2.connectedComponents(solid)[0] - 1,
        stroke_length=edge / 2 / span,
        stroke_width=2 * float(letter.sum()) / 255 / edge / span,
        ruled=ruled(square),
    )
