"""Whether new images look like a collection, how surely, what changed, and in which files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.copies import originals
from styleprint.analysis.shift import Changed, find_changed, shift_p_value
from styleprint.analysis.shortcuts.scan import chance_of
from styleprint.analysis.words.descriptions import Difference, differences, phrase
from styleprint.answers.outliers import SCORED, highest
from styleprint.answers.sample import Current, Rows
from styleprint.base.arrays import Indices, Vectors, unit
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
    measured: bool  # or there were no usual images to measure the changed ones against
    unreadable: list[dict[str, str]]
    broken: bool  # so many are unreadable that they are part of the drift, and come first among the `files`

    @property
    def look(self) -> str:
        words = [phrase(change.differences, self.measured) for change in self.changes]
        shared = (f"{own} ({change.share:.0%})" for own, change in zip(words, self.changes, strict=True))
        return "; ".join(shared if len(words) > 1 else words)

    @property
    def description(self) -> str:
        return "; ".join(filter(None, ["unreadable" * self.broken, self.look]))

    def sentence(self) -> str:
        changed, lost = len(self.files) - len(self.unreadable) * self.broken, len(self.unreadable)
        found = f"{changed:,} of {self.images:,} new images are {self.look}"
        found = found if changed else f"the {self.images:,} new images look like the collection"
        if lost:
            found = f"{lost:,} new files cannot be read, and {found.replace('new images', 'others', 1)}"
        return f"{'Drift' if self.drifted else 'No drift'} (p = {self.p_value:.2g}): {found}."


@contextmanager
def embedded(model: Model, source: Source) -> Iterator[Collection]:
    """On disk, so that a batch of any size takes the same memory."""
    with TemporaryDirectory(prefix="styleprint-") as folder:
        embed_collection(model, source, Path(folder), lasting=False)
        yield Collection(Path(folder))


def one_of_each(rows: Rows, copies: Indices) -> Rows:
    kept = np.sort(np.unique(copies, return_index=True)[1])
    whole = rows.whole and len(kept) == len(rows.paths)
    return rows._replace(paths=[rows.paths[row] for row in kept], styles=rows.styles[kept], contents=None, whole=whole)


def scored(paths: Any, scores: Any) -> Any:
    return pa.table([paths, scores], schema=SCORED)


def changed_files(new: Current, sample: Rows, changed: Changed) -> Any:
    tables, sampled = [scored(sample.paths, changed.scores)], set(sample.paths)
    for table in () if sample.whole else new.parts():
        table = new.only(table.filter([path not in sampled for path in table["path"].to_pylist()]))
        if len(table):
            tables.append(scored(table["path"], changed.scores_of(as_vectors(table["style"]))))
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


def unreadable_chance(old: Current, new: Current, unreadable: int) -> float:
    """That so many new files cannot be read, if they fail as often as the collection's did."""
    before = len(old.collection.failures())
    total = len(old) + before + len(new) + unreadable
    return float(chance_of(unreadable, len(new) + unreadable, before + unreadable, total))


def drift(old: Current, new: Current) -> Drift:
    if old.collection.manifest["model"] != new.collection.manifest["model"]:
        raise UserError(f"{new.collection.folder} and {old.collection.folder} were embedded with different models")
    before, now, unreadable = old.sample(OLD), new.sample(NEW), new.collection.failures()
    if len(before.paths) < FEWEST:
        raise UserError(f"drift needs a collection of {FEWEST} images, and {old.collection.folder} has {len(old)}")
    copies = np.split(originals(np.concatenate([before.styles, now.styles])), [len(before.paths)])
    before, now = map(one_of_each, (before, now), copies, strict=True)
    chances = [shift_p_value(before.styles, now.styles)]
    chances += [unreadable_chance(old, new, len(unreadable))] if unreadable else []
    chances = [min(1.0, chance * len(chances)) for chance in chances]
    broken = bool(unreadable) and chances[1] < SURE
    lost = [one["path"] for one in unreadable] * broken
    files, changes, usual = scored(lost, [1.0] * len(lost)), [], now.styles[:0]
    if chances[0] < SURE:
        changed = find_changed(before.styles, now.styles)
        listed = changed.scores >= changed.least
        fair = np.flatnonzero(changed.old_scores < changed.least)[:DESCRIBED]
        usual = old.traits([before.paths[row] for row in fair])
        if not len(usual):  # the collection's images are elsewhere
            usual = new.traits([now.paths[row] for row in np.flatnonzero(~listed)[:DESCRIBED]])
        rows = np.flatnonzero(listed)[:DESCRIBED]
        points = unit((now.styles[rows] - changed.centre) @ changed.whitening)
        changes = changes_in(new, [now.paths[row] for row in rows], points, usual)
        files = pa.concat_tables([files, changed_files(new, now, changed)])
    return Drift(min(chances) < SURE, min(chances), len(new), files, changes, bool(len(usual)), unreadable, broken)
