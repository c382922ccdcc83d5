"""Every image's group: as a table beside the page, and as a list of the files that some filters leave."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from styleprint.answers.groups import fit_groups, place_all
from styleprint.answers.sample import Current
from styleprint.base.errors import UserError
from styleprint.base.spreadsheet import write_csv
from styleprint.collection.labels import Labels
from styleprint.collection.stored import Collection
from styleprint.images.listing import as_name


def write_assignments(members: Any, out: Path) -> None:
    def rows(batch: Any) -> Iterator[tuple[str, int, float]]:
        distances = batch["distance"].to_numpy().astype(np.float64).round(4).tolist()
        return zip(batch["path"].to_pylist(), batch["group"].to_pylist(), distances, strict=True)

    write_csv(out, ["path", "cluster", "distance"], itertools.chain.from_iterable(map(rows, members.to_batches())))


def in_folder(collection: Collection) -> bool:
    """Whether each image is a file of its own."""
    return not collection.packed and collection.store.kind == "folder"


def list_files(
    current: Current, labels: Labels, group_count: int | None, group: int | None, where: Sequence[tuple[str, str]]
) -> Iterator[str]:
    """The full names of the files of a `group` that have those values, or their paths if they are packed."""
    collection, centres = current.collection, fit_groups(current, group_count)[1].centres
    if group and group > len(centres):
        raise UserError(f"there is no group {group}: the last is {len(centres)}")
    known = labels.of([]).column_names
    if unknown := [name for name, _ in where if name not in known]:
        raise UserError(f"there is no label {unknown[0]}. The labels are: {', '.join(known) or 'none'}.")

    def chosen(rows: Any) -> list[str]:
        paths = rows["path"].to_pylist()
        kept, values = (rows["group"].to_numpy() == group) | (group is None), labels.of(paths)
        for name, value in where:
            kept &= [own == value for own in values[name].to_pylist()]
        return [paths[row] for row in np.flatnonzero(kept)]

    paths = itertools.chain.from_iterable(map(chosen, place_all(current, centres).to_batches()))
    return map(collection.location if in_folder(collection) else as_name, paths)
