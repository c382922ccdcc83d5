"""The rows that an answer rests on: only those whose images are still what was embedded."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from styleprint.analysis.words.traits import TRAITS, measure_traits
from styleprint.base.arrays import Flags, Vectors, sample_rows
from styleprint.base.console import progress, say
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
    whole: bool  # or there are other rows


class Draft[Answer](NamedTuple):
    """An answer that has read no image yet, so that several can share one pass over shards."""

    to_measure: list[str]
    answer: Callable[[], Answer]  # until those are measured it lacks its words, but it names the same files


def in_reach(collection: Collection) -> bool:
    return collection.at_hand or is_remote(collection.root)


class Current:
    """Checking a row asks the disk about its file, so only the rows that are used are checked."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.stored = sum(map(count_rows, collection.parts))
        self.outdated: set[str] = set()  # found so far
        self.measured: dict[str, Vectors] = {}

    def __len__(self) -> int:
        return self.stored - len(self.outdated)

    def parts(self, *columns: str) -> Iterator[Any]:
        """Unchecked tables with the path and the style, from which to choose rows for `only`."""
        names = list(dict.fromkeys([*self.collection.checked_columns, *columns]))
        return (read_part(part, names) for part in self.collection.parts)

    def only(self, table: Any) -> Any:
        """Images that are out of reach as a whole are taken to be as they were."""
        if not (len(table) and in_reach(self.collection) and (outdated := self.collection.outdated(table))):
            return table
        self.outdated |= outdated
        return table.filter([path not in outdated for path in table["path"].to_pylist()])

    def sample(self, limit: int, wanted: Callable[[list[str]], Flags] | None = None) -> Rows:
        """All rows, or a fair sample: parts are filled by a hash, so the first few are one."""
        with_content, tables, count = self.collection.manifest["with_content"], [], 0
        whole = True
        for table in self.parts(*["content"] * with_content):
            table = table.filter(wanted(table["path"].to_pylist())) if wanted else table
            whole = whole and count + len(table) <= limit
            tables.append(self.only(table.take(sample_rows(len(table), limit - count))))
            if (count := count + len(tables[-1])) >= limit and not whole:
                break
        if not count:
            raise UserError(
                f"every image is gone or has changed since it was embedded.\nRun: {self.collection.remedy()}"
            )
        table = pa.concat_tables(tables)
        contents = as_vectors(table["content"]) if with_content else None
        return Rows(
            table["path"].to_pylist(), as_vectors(table["style"]), contents, table["size"].to_numpy().mean(), whole
        )

    def measure(self, paths: Sequence[str]) -> None:
        """Read these images for their traits, each only once."""
        missing = [path for path in dict.fromkeys(paths) if path not in self.measured]
        if missing and in_reach(self.collection):
            with progress("measuring images", len(missing)) as bar:
                for part in self.collection.images(missing, MEASURED):
                    self.measured.update(zip(part.things, measure_traits(part.images), strict=True))
                    bar.update(len(part.things))

    def traits(self, paths: Sequence[str]) -> Vectors:
        """`measure_traits` of those of the images that can be read. To ask for several sets, `measure` all first."""
        self.measure(paths)
        return self.traits_so_far(paths)

    def traits_so_far(self, paths: Sequence[str]) -> Vectors:
        known = [self.measured[path] for path in paths if path in self.measured]
        return np.array(known, np.float32).reshape(-1, len(TRAITS))

    def finish[Answer](self, draft: Draft[Answer]) -> Answer:
        self.measure(draft.to_measure)
        return draft.answer()

    def say_left_out(self) -> None:
        if not in_reach(self.collection):
            say(f"The {self.collection.where_are_they(', so this is about them as they were embedded')}")
        if count := len(self.outdated):
            say(f"Left out {count:,} images that are gone or have changed. Run: {self.collection.remedy()}")
