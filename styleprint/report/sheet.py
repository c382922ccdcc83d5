"""A contact sheet of a search's hits."""

from pathlib import Path

import numpy as np

from styleprint.analysis.layouts import CONTENT, GROUND, tile
from styleprint.answers.search import Hit
from styleprint.collection.query import as_row
from styleprint.collection.stored import Collection
from styleprint.images.pictures import read_pictures
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec

SHEET = ImageSpec(size=128, channels=3, fit="pad", ground="visible")
SHEET_COLUMNS = 6
MAX_SHEET = 500


def contact_sheet(collection: Collection, queries: list[Path], hits: list[Hit]) -> Pixels:
    """The queries, framed, then the hits in reading order. A file that is gone leaves its cell blank."""
    paths = [*map(as_row, queries), *(hit.path for hit in hits)]
    cells = np.full((-(-len(paths) // SHEET_COLUMNS) * SHEET_COLUMNS, *SHEET.shape), GROUND[0], np.uint8)
    found = {path: image for part in collection.images(paths, SHEET) for path, image in zip(*part[:2], strict=True)}
    for place, path in enumerate(paths):
        cells[place] = found.get(path, GROUND[0])
    for place, query in enumerate(queries):
        if query.exists():
            cells[place] = read_pictures([query], SHEET)[0]
    frames = [(divmod(place, SHEET_COLUMNS), CONTENT) for place in range(len(queries))]
    return tile(cells.reshape(-1, SHEET_COLUMNS, *SHEET.shape), frames)
