"""The rows of a collection that a report analyses, and the images that it shows."""

import math
from typing import NamedTuple

import numpy as np

from styleprint.answers.sample import Current, Rows, in_reach
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.console import progress
from styleprint.base.errors import UserError
from styleprint.base.neighbours import nearest
from styleprint.collection.stored import Collection
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

ANALYSED = 100_000
SHOWN = (400, 2500)  # the fewer if files are large
SHOWN_BYTES = 2**30  # of the files to read, and of the decoded images
OUTLIERS = 48
OUTLIER_REFERENCE = 10_000


class Shown(NamedTuple):
    rows: Indices
    paths: list[str]
    images: Pixels
    missing: int


def read_rows(current: Current) -> Rows:
    collection = current.collection
    if not in_reach(collection):
        raise UserError(
            f"the images are no longer at {collection.root}.\nIf they have moved, run: {collection.remedy()}"
        )
    return current.sample(ANALYSED)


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
