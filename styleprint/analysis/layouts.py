"""The paper's four kinds of figure, as plain functions on arrays, for TensorBoard and model folders alike."""

from collections.abc import Callable, Sequence

import numpy as np

from styleprint.base.arrays import Indices, Vectors
from styleprint.images.reader import Pixels

type Decode = Callable[[Vectors, Vectors], Pixels]  # style [N, Z], content [N, D] -> images [N, S, S, C]
type Colour = tuple[int, int, int]

GROUND: Colour = (128, 128, 128)
CONTENT: Colour = (220, 50, 47)
STYLE: Colour = (38, 139, 210)
FRAME = 2  # pixels
WALK_NORM = 3.0


def tile(cells: Pixels, frames: Sequence[tuple[object, Colour]] = ()) -> Pixels:
    """One RGB picture from images [rows, columns, S, S, C]. A frame colours the cells that its index picks."""
    rows, columns, height, width, _ = cells.shape
    framed = np.full((rows, columns, height + 2 * FRAME, width + 2 * FRAME, 3), GROUND, np.uint8)
    for place, colour in frames:
        framed[place] = colour  # type: ignore[call-overload]
    framed[:, :, FRAME:-FRAME, FRAME:-FRAME] = cells
    return framed.transpose(0, 2, 1, 3, 4).reshape(rows * framed.shape[2], columns * framed.shape[3], 3)


def decode_all_pairs(decode: Decode, styles: Vectors, contents: Vectors) -> Pixels:
    """[len(contents), len(styles), S, S, C]."""
    return np.stack([decode(styles, np.repeat(content[None], len(styles), axis=0)) for content in contents])


def isolation(decode: Decode, originals: Pixels, views: Pixels, styles: Vectors, contents: Vectors) -> Pixels:
    """Rows: originals, their augmented views, the views reconstructed, and the same with zero style."""
    return tile(np.stack([originals, views, decode(styles, contents), decode(np.zeros_like(styles), contents)]))


def walk(decode: Decode, contents: Vectors, direction: Vectors, steps: int = 9) -> Pixels:
    """Each row is one content; the style runs along `direction` from norm -3 through zero (framed) to 3."""
    line = np.outer(np.linspace(-WALK_NORM, WALK_NORM, steps), direction / np.linalg.norm(direction))
    return tile(decode_all_pairs(decode, line.astype(np.float32), contents), [(np.s_[:, steps // 2], CONTENT)])


def transfer(decode: Decode, rows: Pixels, contents: Vectors, columns: Pixels, styles: Vectors) -> Pixels:
    """Each cell has the content of its row's red image in the style of its column's blue image."""
    cells = np.full((len(rows) + 1, len(columns) + 1, *rows.shape[1:]), GROUND[0], np.uint8)
    cells[1:, 0], cells[0, 1:], cells[1:, 1:] = rows, columns, decode_all_pairs(decode, styles, contents)
    return tile(cells, [(np.s_[1:, 0], CONTENT), (np.s_[0, 1:], STYLE)])


def neighbours(images: Pixels, anchors: Indices, found: Indices) -> Pixels:
    """Each row is a red anchor and its neighbours, nearest first."""
    return tile(images[np.column_stack([anchors, found])], [(np.s_[:, 0], CONTENT)])


def main_directions(styles: Vectors, count: int) -> Vectors:
    """The leading principal axes [count, Z]."""
    centred = styles - styles.mean(axis=0)
    axes: Vectors = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:count]
    return axes


def varied(vectors: Vectors, count: int) -> Indices:
    """Rows that differ from each other, by farthest-point picking among the more typical four fifths."""
    from_centre = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    typical = np.argsort(from_centre, kind="stable")[: max(count, len(vectors) * 4 // 5)]
    picked, gap = [], np.full(len(typical), np.inf)
    for _ in range(min(count, len(typical))):
        picked.append(int(gap.argmax()))
        gap = np.minimum(gap, np.linalg.norm(vectors[typical] - vectors[typical[picked[-1]]], axis=1))
        gap[picked] = -1
    return typical[picked]
