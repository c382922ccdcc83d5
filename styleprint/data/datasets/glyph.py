"""Drawing one character of one face, white on black."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from styleprint.base.errors import UnreadableImage
from styleprint.images.reader import encode

SIDE = 32
OVERSAMPLE = 4
CANVAS = SIDE * OVERSAMPLE


class Face(NamedTuple):
    file: str
    number: int = 0  # within a collection
    axes: tuple[float, ...] = ()  # of a variable font
    em: float = 0.75  # as a share of the side
    outline: int = 0  # added stroke, in oversampled pixels
    slant: float = 0.0
    width: float = 1.0


@lru_cache(maxsize=256)
def load_font(file: str, index: int, axes: tuple[float, ...], em: float) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(file, round(CANVAS * em), index, layout_engine=ImageFont.Layout.BASIC)
    if axes:
        font.set_variation_by_axes(list(axes))
    return font


def draw_glyph(face: Face, character: str) -> bytes:
    """A PNG with the ink centred. All faces have one em size, so their proportions stay part of their style."""
    canvas = Image.new("L", (CANVAS, CANVAS))
    try:
        font = load_font(face.file, face.number, face.axes, face.em)
        left, top, right, bottom = font.getbbox(character)
        corner = ((CANVAS - left - right) // 2, (CANVAS - top - bottom) // 2)
        ImageDraw.Draw(canvas).text(corner, character, 255, font, stroke_width=face.outline)
    except (OSError, ValueError) as error:
        raise UnreadableImage(f"the font cannot draw it: {error}") from None
    if canvas.getbbox() is None:
        raise UnreadableImage("the font draws it blank")
    if (face.slant, face.width) != (0, 1):
        shift = CANVAS / 2 * (1 - 1 / face.width - face.slant)
        canvas = canvas.transform(canvas.size, Image.Transform.AFFINE, (1 / face.width, face.slant, shift, 0, 1, 0))
    return encode(np.asarray(canvas.reduce(OVERSAMPLE)), compress_level=1)
