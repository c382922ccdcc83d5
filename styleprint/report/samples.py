"""The rows of a collection that a report analyses, and the images that it shows."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.console import progress, say
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest
from styleprint.collection.parts import as_vectors, read_part
from styleprint.collection.stored import Collection
from styleprint.data.remote import is_remote
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

ANALYSED = 100_000
SHOWN = (400, 2500)  # the fewer if files are large
SHOWN_BYTES = 2**30  # of the files to read, and of the decoded images
OUTLIERS = 48
OUTLIER_REFERENCE = 10_000


class Rows(NamedTuple):
    paths: list[str]
    styles: Vectors
    contents: Vectors | None
    mean_size: float
    total: int  # in the whole collection
    outdated: set[str]  # the paths of the rows that are left out of all else


class Shown(NamedTuple):
    rows: Indices
    paths: list[str]
    images: Pixels
    missing: int


def count_current(collection: Collection) -> tuple[int, set[str]]:
    """How many rows are those of the images as they are now, and the paths of the others."""
    if not (collection.at_hand or is_remote(collection.root)):
        raise UserError(
            f"the images are no longer at {collection.root}.\nIf they have moved, run: {collection.remedy()}"
        )
    stored, outdated = 0, set()
    with progress("checking images", len(collection.parts), "part") as bar:
        for part in collection.parts:
            table = read_part(part, collection.checked_columns)
            stored += len(table)
            outdated |= collection.outdated(table)
            bar.update()
    if len(outdated) == stored:
        raise UserError(f"every image is gone or has changed since it was embedded.\nRun: {collection.remedy()}")
    if outdated:
        say(f"Left out {len(outdated):,} images that are gone or have changed. Run: {collection.remedy()}")
    return stored - len(outdated), outdated


def current_parts(collection: Collection, outdated: set[str], columns: list[str]) -> Iterator[Any]:
    for part in collection.parts:
        table = read_part(part, columns)
        if outdated:
            table = table.filter([path not in outdated for path in table["path"].to_pylist()])
        if len(table):
            yield table


def read_rows(collection: Collection) -> Rows:
    """All current rows, or the same share of each part."""
    total, outdated = count_current(collection)
    columns = ["path", "size", "style", *["content"] * collection.manifest["with_content"]]
    parts = current_parts(collection, outdated, columns)
    table = pa.concat_tables(part.take(sample_rows(len(part), -(-len(part) * ANALYSED // total))) for part in parts)
    contents = as_vectors(table["content"]) if "content" in columns else None
    mean_size = float(np.mean(table["size"].to_pylist()))
    return Rows(table["path"].to_pylist(), as_vectors(table["style"]), contents, mean_size, total, outdated)


def find_outliers(styles: Vectors) -> Indices:
    """The rows whose fifth nearest style is farthest away, the strangest first."""
    reference = styles[sample_rows(len(styles), OUTLIER_REFERENCE)]
    gaps = np.linalg.norm(styles - reference[nearest(styles, reference, 5)[:, -1]], axis=1)
    return np.argsort(-gaps, kind="stable")[: min(OUTLIERS, len(styles) // 10)]


def random_rows(rows: Rows, model: Model) -> Indices:
    affordable = SHOWN_BYTES / max(rows.mean_size, 2 * math.prod(model.spec.shape))
    return sample_rows(len(rows.paths), int(np.clip(affordable, *SHOWN)))


def read_images(collection: Collection, model: Model, rows: Rows, wanted: Indices) -> Shown:
    row_of = {rows.paths[row]: row for row in wanted}
    parts = []
    with progress("reading images", len(wanted)) as bar:
        for part in collection.images(list(row_of), model.spec):
            parts.append(part)
            bar.update(len(part.things))
    paths = [path for part in parts for path in part.things]
    if not paths:
        path, reason = parts[0].failures[0]
        raise UserError(f"the report needs the images, but none under {collection.root} can be read; {path}: {reason}")
    images = np.concatenate([part.images for part in parts])
    return Shown(np.array([row_of[path] for path in paths]), paths, images, len(wanted) - len(paths))
