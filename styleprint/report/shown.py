"""Choosing the images that a report pictures, and reading each once: for its thumbnail, and as the model sees it."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from styleprint.answers.sample import Current
from styleprint.base.arrays import Flags, Indices, Vectors
from styleprint.base.console import progress
from styleprint.base.data_urls import data_url
from styleprint.base.errors import UserError
from styleprint.collection.parts import as_vectors
from styleprint.images.decoding import chunked, decode_ahead
from styleprint.images.reader import Pixels, decode, encode
from styleprint.images.spec import ImageSpec, resize
from styleprint.runtime.model import Model

SHOWN = (400, 2500)  # the fewer if files are large
SHOWN_BYTES = 2**30  # of the files to read, and of the decoded images
COMPUTED_CONTENT = 1000  # images shown, if a large content encoder has to run on each
THUMBNAIL_BYTES = 8_300_000  # in all
BYTES_PER_PIXEL = 0.2  # of a usual photo, at the best of the qualities
QUALITIES = (65, 35)
LARGEST_SIDE = 384
LOSSLESS_PIXELS = 64**2
OBLONG = 1.6
CELL = ImageSpec(size=32, channels=3, fit="crop")


class Thumbnail(NamedTuple):
    url: str
    oblong: bool
    cell: Pixels  # for the map, until it is zoomed


class Shown(NamedTuple):
    paths: list[str]
    thumbnails: list[Thumbnail]
    images: Sequence[Pixels]  # as the model sees them
    styles: Vectors
    contents: Vectors | None
    fair: Flags  # which were drawn at random
    missing: int

    def in_order(self, rows: Indices) -> Shown:
        paths, thumbnails = [self.paths[row] for row in rows], [self.thumbnails[row] for row in rows]
        contents = None if self.contents is None else self.contents[rows]
        return Shown(
            paths,
            thumbnails,
            [self.images[row] for row in rows],
            self.styles[rows],
            contents,
            self.fair[rows],
            self.missing,
        )


def thumbnail(pixels: Pixels, side: int, allowance: int) -> Thumbnail:
    """The whole image in at most `side` squared pixels, at the best quality that fits `allowance` bytes."""
    height, width = pixels.shape[:2]
    scale = min(1, side / math.sqrt(width * height), 4 * side / max(width, height))
    small = resize(pixels, max(1, round(width * scale)), max(1, round(height * scale)))
    lossless = [{"lossless": True, "method": 0}] * (width * height <= LOSSLESS_PIXELS)
    for options in (*lossless, *({"quality": quality, "method": 2} for quality in QUALITIES)):
        if len(data := encode(small, "WEBP", **options)) <= allowance:
            oblong = max(width, height) > OBLONG * min(width, height)
            return Thumbnail(data_url(data, "image/webp"), oblong, CELL.fitted(small))
    return thumbnail(small, int(0.9 * side * math.sqrt(allowance / len(data))), allowance)


def room_for(model: Model, mean_size: float, with_content: bool) -> int:
    affordable = int(np.clip(SHOWN_BYTES / max(mean_size, 2 * math.prod(model.spec.shape)), *SHOWN))
    slow = model.has_content and not with_content and model.spec.size > 64
    return min(affordable, COMPUTED_CONTENT) if slow else affordable


def choose(current: Current, model: Model, wanted: Sequence[Sequence[str]]) -> tuple[list[str], set[str]]:
    """The paths to show, and those drawn at random. The lists of `wanted` paths take up to half of the room in turn."""
    sample = current.sample(SHOWN[1])
    room = room_for(model, sample.mean_size, sample.contents is not None)
    if len(current) <= room:
        return sample.paths, set(sample.paths)
    in_turn = dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*wanted))))
    chosen, drawn = dict.fromkeys(list(in_turn)[: room // 2]), set()
    for row in np.random.default_rng(0).permutation(len(sample.paths)):
        if len(chosen) < room:
            chosen[sample.paths[row]] = None
            drawn.add(sample.paths[row])
    return list(chosen), drawn


def read_shown(current: Current, model: Model, paths: list[str], drawn: set[str]) -> Shown:
    collection, spec, thumbnails = current.collection, model.spec, {}
    read, allowance = collection.reader(paths), THUMBNAIL_BYTES // len(paths)
    side = min(LARGEST_SIDE, math.isqrt(int(allowance / BYTES_PER_PIXEL)))

    def fit(path: str) -> Pixels:
        pixels = decode(read(path), max(side, spec.least_side), spec.ground)
        thumbnails[path] = thumbnail(pixels, side, allowance)
        return spec.fitted(pixels)

    parts = []
    with progress("reading images", len(paths)) as bar:
        for part in decode_ahead(chunked(paths, spec), fit, spec):
            parts.append(part)
            bar.update(len(part.things))
    if not (good := [path for part in parts for path in part.things]):
        path, reason = parts[0].failures[0]
        raise UserError(f"the report needs the images, but none under {collection.root} can be read; {path}: {reason}")

    images = [image for part in parts for image in part.images]
    names, with_content = pa.array(good), collection.manifest["with_content"]
    tables = current.parts(*["content"] * with_content)
    table = pa.concat_tables(table.filter(pc.is_in(table["path"], names)) for table in tables)
    table = table.take(pc.index_in(names, table["path"]))
    contents = as_vectors(table["content"]) if with_content else None
    if contents is None and model.has_content:
        contents = model.short_contents(model.contents(np.stack(images)))
    fair, styles = np.array([path in drawn for path in good]), as_vectors(table["style"])
    return Shown(good, [thumbnails[path] for path in good], images, styles, contents, fair, len(paths) - len(good))
