"""What shows through the transparent parts of an image."""

from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

Ground = Literal["white", "visible"]

WHITE = 255
GREY = 128  # not black: an icon's black parts stay in view, and a white icon is not the negative of its black twin
JUDGED_SIDE = 64  # so that an image and a smaller copy of it get the same ground
FAINT = 1 / 5  # of the contrast that a part has on grey; lighter than about 234 of 255
LOST_AREA = 1 / 3
LOST_EDGES = 1 / 4


def on_ground(image: Image.Image, ground: Ground) -> Image.Image:
    """LA to L, and RGBA to RGB."""
    if image.mode not in ("LA", "RGBA"):
        return image
    colours, alpha = image.convert(image.mode[:-1]), image.getchannel("A")

    def over(level: int) -> Image.Image:
        return Image.composite(colours, Image.new(colours.mode, image.size, (level,) * len(colours.mode)), alpha)

    on_white = over(WHITE)
    return over(GREY) if ground == "visible" and is_lost(on_white, alpha) else on_white


def is_lost(on_white: Image.Image, alpha: Image.Image) -> bool:
    """Whether much of the area is pale, and much of the drawing goes with it: white within an outline is not lost."""
    if alpha.getextrema()[0] == 255:
        return False
    white, cover = small(on_white.convert("L")), small(alpha) / 255
    grey = white - (1 - cover) * (WHITE - GREY)
    pale = WHITE - white < FAINT * (grey - GREY)
    if cover[pale].sum() <= LOST_AREA * cover.sum():
        return False
    on_grey = edges(grey)
    return bool(on_grey[edges(white) < FAINT * on_grey].sum() > LOST_EDGES * on_grey.sum())


def small(band: Image.Image) -> Any:
    size = min(band.width, JUDGED_SIDE), min(band.height, JUDGED_SIDE)
    return cv2.resize(np.asarray(band), size, interpolation=cv2.INTER_AREA).astype(np.float32)


def edges(levels: Any) -> Any:
    """The range of levels around each pixel."""
    return cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
