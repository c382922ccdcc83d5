"""The rows that an answer rests on: only those whose images are still what was embedded."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.traits import TRAITS, measure_traits
from styleprint.base.arrays import Vectors, sample_rows
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.collection.parts import as_vectors, count_rows, read_part
from styleprint.collection.stored import Collection
from styleprint.data.remote import is_remote
from styleprint.images.spec import ImageSpec

# Traits are measured alike whatever the model reads, so that the words are about the files.
MEASURED = ImageSpec(size=128, channels=3, fit="stretch", ground="visible")


class Rows(NamedTuple):
    paths: list[str]
    styles: Vectors
    contents: Vectors | None
    mean_size: float


def in_reach(collection: Collection) -> bool:
    return collection.at_hand or is_remote(collection.root)


class Current:
    """Checking a row asks the disk about its file, so only the rows that are used are checked."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.stored = sum(map(count_rows, collection.parts))
        self.outdated: set[str] = set()  # found so far

    def __len__(self) -> int:
        return self.stored - len(self.outdated)

    def parts(self, *columns: str) -> Iterator[Any]:
        """Unchecked tables with the path and the style, from which to choose rows for `only`."""
        names = list(dict.fromkeys([*self.collection.checked_columns, *columns]))
        return (read_part(part, names) for part in self.collection.parts)

    def only(self, table: Any) -> Any:
        """Images that are out of reach as a whole are taken to be as they were."""
        if not (in_reach(self.collection) and (outdated := self.collection.outdated(table))):
            return table
        self.outdated |= outdated
        return table.filter([path not in outdated for path in table["path"].to_pylist()])

    def sample(self, limit: int) -> Rows:
        """All rows, or a fair sample: parts are filled by a hash, so the first few are one."""
        with_content, tables, count = self.collection.manifest["with_content"], [], 0
        for table in self.parts(*["content"] * with_content):
            tables.append(self.only(table.take(sample_rows(len(table), limit - count))))
            if (count := count + len(tables[-1])) >= limit:
                break
        if not count:
            raise UserError(
                f"every image is gone or has changed since it was embedded.\nRun: {self.collection.remedy()}"
            )
        table = pa.concat_tables(tables)
        contents = as_vectors(table["content"]) if with_content else None
        return Rows(table["path"].to_pylist(), as_vectors(table["style"]), contents, table["size"].to_numpy().mean())

    def say_left_out(self) -> None:
        if count := len(self.outdated):
            say(f"Left out {count:,} images that are gone or have changed. Run: {self.collection.remedy()}")


def traits_of(collection: Collection, paths: Sequence[str]) -> dict[str, Vectors]:
    """`measure_traits` of those of the images that can be read."""
    if not in_reach(collection):
        return {}
    parts = collection.images(list(dict.fromkeys(paths)), MEASURED)
    return {path: row for part in parts for path, row in zip(part.things, measure_traits(part.images), strict=True)}


def traits_at(traits: dict[str, Vectors], paths: Sequence[str]) -> Vectors:
    return np.array([traits[path] for path in paths if path in traits], np.float32).reshape(-1, len(TRAITS))
