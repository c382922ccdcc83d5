"""A grid of content images, each drawn in the style of each style image."""

from collections.abc import Sequence

import numpy as np

from styleprint.analysis import layouts
from styleprint.base.arrays import Vectors
from styleprint.base.errors import UserError
from styleprint.images.pictures import read_pictures, read_pieces
from styleprint.images.reader import Pixels
from styleprint.images.words import pooled
from styleprint.runtime.model import Model

MAX_GRID_PIXELS = 2**28


def read_contents(model: Model, contents: Sequence[str]) -> tuple[Pixels, Vectors]:
    """The pictures and z_SI of the rows. If labels are the condition, a row is a label's value, shown in zero style."""
    if not model.vocabulary:
        images = read_pictures(contents, model.spec)
        return images, model.contents(images)
    vectors = model.label_contents(list(contents))
    return model.decode(np.zeros((len(vectors), model.style_dim), np.float32), vectors), vectors


def transfer_grid(model: Model, contents: Sequence[str], styles: Sequence[str]) -> Pixels:
    if len(contents) * len(styles) * model.spec.size**2 > MAX_GRID_PIXELS:
        raise UserError(f"the grid would have more than the limit of {MAX_GRID_PIXELS:,} pixels: give fewer images")
    pieces = read_pieces(styles, model.spec)
    columns = np.stack([own[0] for own in pieces])
    return layouts.transfer(model.decode, *read_contents(model, contents), columns, pooled(model.styles, pieces))
