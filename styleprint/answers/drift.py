"""Whether new images look like a collection, how surely, what changed, and in which files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.descriptions import Difference, differences, phrase
from styleprint.analysis.shift import Changed, find_changed, shift_p_value
from styleprint.answers.outliers import highest
from styleprint.answers.sample import Current, Rows
from styleprint.base.arrays import Vectors, unit
from styleprint.base.errors import UserError
from styleprint.base.neighbours import k_means, nearest
from styleprint.collection.parts import as_vectors
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import Source
from styleprint.collection.stored import Collection
from styleprint.runtime.model import Model

OLD, NEW = 2000, 1000  # the images that are compared
FEWEST = 20  # in the collection
SURE = 0.01
DESCRIBED = 150
ONE_CHANGE = 0.55  # the size of a difference that speaks for all of the changed images
CLEAR_CHANGE = 0.7  # the same for a cluster of them, whose subjects alone may differ a good deal
MOST_CHANGES, FEWEST_IN_ONE = 5, 8


class Change(NamedTuple):
    share: float  # of the changed images
    differences: list[Difference]


class Drift(NamedTuple):
    drifted: bool
    p_value: float
    images: int  # the new ones that could be read
    files: Any  # an Arrow table of path and score: those that make the difference, the surest first
    changes: list[Change]
    unreadable: list[dict[str, str]]

    @property
    def description(self) -> str:
        if len(self.changes) == 1:
            return phrase(self.changes[0].differences)
        return "; ".join(f"{phrase(change.differences)} ({change.share:.0%})" for change in self.changes)

    def sentence(self) -> str:
        if not self.drifted:
            return f"No drift: the {self.images:,} new images look like the collection (p = {self.p_value:.2g})."
        return (
            f"Drift (p = {self.p_value:.2g}): {len(self.files):,} of {self.images:,} new images are {self.description}."
        )


@contextmanager
def embedded(model: Model, source: Source) -> Iterator[Collection]:
    """On disk, so that a batch of any size takes the same memory."""
    with TemporaryDirectory(prefix="styleprint-") as folder:
        embed_collection(model, source, Path(folder), lasting=False)
        yield Collection(Path(folder))


def changed_files(new: Current, sample: Rows, changed: Changed) -> Any:
    tables, sampled = [pa.table({"path": sample.paths, "score": changed.scores})], set(sample.paths)
    for table in new.parts() if len(sample.paths) == NEW else ():
        table = new.only(table.filter([path not in sampled for path in table["path"].to_pylist()]))
        if len(table):
            tables.append(pa.table({"path": table["path"], "score": changed.scores_of(as_vectors(table["style"]))}))
    files = pa.concat_tables(table.filter(table["score"].to_numpy() >= changed.least) for table in tables)
    return highest(files, len(files))


def changes_in(new: Current, paths: list[str], points: Vectors, usual: Vectors) -> list[Change]:
    """Images that changed in several ways share no trait, so then each cluster of them is described alone."""
    new.measure(paths)
    whole = differences(new.traits(paths), usual)
    count = min(MOST_CHANGES, len(paths) // FEWEST_IN_ONE)
    if count < 2 or (whole and abs(whole[0].size) >= ONE_CHANGE):
        return [Change(1.0, whole)]
    clusters, by_word = nearest(points, k_means(points, count), 1)[:, 0], dict[str, list[str]]()
    for cluster in np.unique(clusters):
        own = [paths[row] for row in np.flatnonzero(clusters == cluster)]
        found = differences(new.traits(own), usual)
        by_word.setdefault(found[0].word if found else "", []).extend(own)
    parts = sorted(by_word.values(), key=len, reverse=True)
    changes = [Change(len(own) / len(paths), differences(new.traits(own), usual)) for own in parts]
    clear = sum(share for share, found in changes if found and abs(found[0].size) >= CLEAR_CHANGE)
    return changes if clear >= 0.5 else [Change(1.0, whole)]


def drift(old: Current, new: Current) -> Drift:
    if old.collection.manifest["model"] != new.collection.manifest["model"]:
        raise UserError(f"{new.collection.folder} and {old.collection.folder} were embedded with different models")
    before, now, unreadable = old.sample(OLD), new.sample(NEW), new.collection.failures()
    if len(before.paths) < FEWEST:
        raise UserError(f"drift needs a collection of {FEWEST} images, and {old.collection.folder} has {len(old)}")
    p_value = shift_p_value(before.styles, now.styles)
    if p_value >= SURE:
        files = pa.table({"path": pa.array([], pa.string()), "score": pa.array([], pa.float32())})
        return Drift(False, p_value, len(new), files, [], unreadable)
    changed = find_changed(before.styles, now.styles)
    listed = changed.scores >= changed.least
    usual = old.traits([before.paths[row] for row in np.flatnonzero(changed.old_scores < changed.least)[:DESCRIBED]])
    if not len(usual):  # the collection's images are elsewhere
        usual = new.traits([now.paths[row] for row in np.flatnonzero(~listed)[:DESCRIBED]])
    rows = np.flatnonzero(listed)[:DESCRIBED]
    points = unit((now.styles[rows] - changed.centre) @ changed.whitening)
    changes = changes_in(new, [now.paths[row] for row in rows], points, usual)
    files = changed_files(new, now, changed)
    return Drift(True, p_value, len(new), files, changes, unreadable)
