"""Choosing what the figures show from a sample of embedded images."""

from typing import NamedTuple

from styleprint.analysis import layouts
from styleprint.base.arrays import Indices, Vectors, unit
from styleprint.base.neighbours import nearest_others
from styleprint.images.reader import Pixels

ROWS, COLUMNS = 8, 10
FIGURES = ("isolation", "walk", "transfer", "neighbours_style", "neighbours_content")


class Embedded(NamedTuple):
    images: Pixels
    styles: Vectors
    contents: Vectors


def rows_and_columns(contents: Vectors, styles: Vectors) -> tuple[Indices, Indices]:
    """Images that differ in content, for a figure's rows, and images that differ in style, for its columns."""
    return layouts.varied(unit(contents), ROWS), layouts.varied(styles, COLUMNS)


def gallery(decode: layouts.Decode, sample: Embedded, originals: Pixels, views: Embedded) -> dict[str, Pixels]:
    """The figures by name. `views` are augmented versions of `originals`."""
    images, styles, contents = sample
    rows, columns = rows_and_columns(contents, styles)
    figures = {
        "isolation": layouts.isolation(decode, originals, *views),
        "walk": layouts.walk(decode, contents[rows], layouts.main_directions(styles, 1)[0]),
        "transfer": layouts.transfer(decode, images[rows], contents[rows], images[columns], styles[columns]),
    }
    for name, vectors in (("style", styles), ("content", unit(contents))):
        anchors = columns[:ROWS]
        figures[f"neighbours_{name}"] = layouts.neighbours(images, anchors, nearest_others(vectors, rows=anchors))
    return figures
