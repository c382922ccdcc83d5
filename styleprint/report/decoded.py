"""Swaps and walks that the decoder draws, if they still show what their images show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from styleprint.analysis import layouts
from styleprint.analysis.gallery import rows_and_columns
from styleprint.base.arrays import Vectors, unit
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

LEAST_KEPT = 0.45
JUDGED_STYLES = 3  # of the swaps' columns, since the content encoder may be slow
WALKED = 4  # images


class Decoded(NamedTuple):
    kept: float | None  # `content_kept` of the swaps; None if the model cannot draw any
    swaps: Pixels | None
    walks: dict[int, Pixels]  # by the direction's place


def content_kept(model: Model, styles: Vectors, contents: Vectors) -> float:
    """Each content is drawn in each style and encoded again. The mean cosine with what it was: 0 by chance."""
    drawn = layouts.decode_all_pairs(model.decode, styles, contents)
    found = model.short_contents(model.contents(drawn.reshape(-1, *drawn.shape[2:])))
    return float((found * model.short_contents(contents).repeat(len(styles), axis=0)).sum(axis=1).mean())


def draw_decoded(
    model: Model, images: Sequence[Pixels], styles: Vectors, contents: Vectors | None, axes: Sequence[Vectors]
) -> Decoded:
    if contents is None:
        return Decoded(None, None, {})
    rows, columns = rows_and_columns(contents, styles)
    beside, above = (np.stack([images[row] for row in chosen]) for chosen in (rows, columns))
    full = model.contents(beside)
    if (kept := content_kept(model, styles[columns[:JUDGED_STYLES]], full)) < LEAST_KEPT:
        return Decoded(kept, None, {})
    walks = {}
    for place, axis in enumerate(axes):
        if content_kept(model, layouts.WALK_NORM * unit(np.stack([-axis, axis])), full[:WALKED]) >= LEAST_KEPT:
            walks[place] = layouts.walk(model.decode, full[:WALKED], axis)
    return Decoded(kept, layouts.transfer(model.decode, beside, full, above, styles[columns]), walks)
