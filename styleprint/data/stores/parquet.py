"""Images in a column of Parquet files, as the Hugging Face datasets library writes them."""

import bisect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from styleprint.base.arrays import Indices
from styleprint.base.errors import UnreadableImage
from styleprint.base.hashing import digest_of
from styleprint.base.lookup import Lookup
from styleprint.base.parallel import usable_cores
from styleprint.data.labels.columns import ByFolder, rows_at
from styleprint.data.labels.labeller import Labeller, Labels
from styleprint.data.labels.splits import split_in
from styleprint.data.stores.folder import read_regular
from styleprint.data.stores.parquet_file import Table
from styleprint.data.stores.store import Held, Load, Missing, Store, short_digest, signature_of
from styleprint.images.listing import ImageFile, as_text, describe

# Addresses, control characters, what a command line would respell, and what could be taken for a row's number.
ODD_NAME = r"^$|://|[\x00-\x1f\x7f]|(^|/)\.\.?(/|$)|//|/$|#\d+(:[^/]*)?$"
ROWS = 4096  # that are turned into Python's values at once
SWEEP = 256  # if one row in so many of a group is asked for, the others are likely to follow
THREADS = 8


class Column(NamedTuple):
    """The images of one column of one file."""

    table: Table
    file: str  # below the root
    name: str
    suffix: str  # of its rows' numbers, if the file has several such columns
    folders: list[str]  # from its own up to the root


class Group(NamedTuple):
    """A row group, which can only be read from its start."""

    column: Column
    number: int
    start: int  # of its rows, among those of all groups
    rows: int
    size: int  # of an image, on average
    signature: int
    has_links: bool  # some rows may have only the path of a file


def texts(column: Any) -> Iterator[str]:
    for start in range(0, len(column), ROWS):
        yield from column[start : start + ROWS].to_pylist()


def row_paths(columns: list[Column], stored: Any) -> Any:
    """The stored name, if it is plain and no other row has it. Otherwise the file and the row's number in it."""
    names = pc.replace_substring(stored, "\\", "/")
    names = pc.if_else(pc.starts_with(names, "./"), pc.utf8_slice_codeunits(names, 2), names).fill_null("")
    odd = pc.or_(pc.match_substring_regex(names, ODD_NAME), Lookup(texts(names)).repeated())
    if not pc.any(odd).as_py():
        return names
    text = partial(pa.scalar, type=pa.large_string())
    numbered = [
        pc.binary_join_element_wise(
            text(f"{column.file}#"),
            pa.array(np.arange(column.table.metadata.num_rows)).cast(pa.large_string()),
            text(column.suffix),
            text(""),
        )
        for column in columns
    ]
    return pc.if_else(odd, pa.concat_arrays(numbered), names)


class Cursor:
    """Gives the cells of one group. Going back starts again."""

    def __init__(self, group: Group) -> None:
        self.group, self.start = group, group.start
        self.batches = group.column.table.batches(group.column.name, group.number)
        self.batch: Any = ()

    def reaches(self, row: int) -> bool:
        return self.start <= row < self.group.start + self.group.rows

    def cell(self, row: int) -> bytes | None:
        while row >= self.start + len(self.batch):
            self.start += len(self.batch)
            self.batch = next(self.batches)
        cell: bytes | None = self.batch[row - self.start].as_py()
        return cell


class ParquetStore(Store):
    kind, in_order = "parquet", True

    def __init__(self, place: Path, tables: dict[Table, list[str]]) -> None:
        """`tables` are the files, each with its image columns."""
        super().__init__(place)
        self.folder = place if place.is_dir() else place.parent
        self.image_columns = []
        for table, names in tables.items():
            file = table.location.relative_to(self.folder)
            folders = [os.path.abspath(self.folder / above) for above in file.parents]
            for name in names:
                suffix = f":{name}" if len(names) > 1 else ""
                self.image_columns.append(Column(table, as_text(file.as_posix()), name, suffix, folders))
        self.groups, self.starts = [], [0]
        for column in self.image_columns:
            mark, metadata = signature_of(str(column.table.location)), column.table.metadata
            self.opened[str(column.table.location)] = mark
            for number in range(metadata.num_row_groups):
                chunk, count = column.table.chunk(column.name, number), metadata.row_group(number).num_rows
                if count:
                    links = not (chunk.is_stats_set and chunk.statistics.null_count == 0)
                    size, signature = chunk.total_uncompressed_size // count, hash((mark, chunk.data_page_offset))
                    self.groups.append(Group(column, number, self.starts[-1], count, size, signature, links))
                    self.starts.append(self.starts[-1] + count)
        self.stored = pa.concat_arrays([column.table.names(column.name) for column in self.image_columns])
        self.paths = row_paths(self.image_columns, self.stored)
        self.lookup = Lookup(texts(self.paths))
        self.cursor: Cursor | None = None
        self.swept: dict[int, Indices] = {}  # by a group's start, the short digests of its rows, or -1

    def __iter__(self) -> Iterator[ImageFile]:
        """Only reading a row tells its size, so the mean of its group stands in."""
        for group in self.groups:
            stamp = describe(str(group.column.table.location), "").stamp
            for row, path in enumerate(texts(self.paths[group.start : group.start + group.rows]), group.start):
                link = group.has_links and self.link(group, row)
                size = describe(link, "").size if link else -1
                yield ImageFile(path, group.size if size < 0 else size, stamp)

    def by_group(self, paths: Sequence[str]) -> Iterator[tuple[Group, list[tuple[int, int]]]]:
        """The groups that hold any of `paths`, each with their rows in order, and their places in `paths`."""
        rows = self.lookup.rows(paths)
        places = rows.argsort(kind="stable")[np.count_nonzero(rows < 0) :]
        numbers = np.searchsorted(self.starts, rows[places], "right") - 1
        triples = zip(numbers.tolist(), rows[places].tolist(), places.tolist(), strict=True)
        for number, run in itertools.groupby(triples, lambda triple: triple[0]):
            yield self.groups[number], [(row, place) for _, row, place in run]

    def link(self, group: Group, row: int) -> str | None:
        """The file that a row names. A relative path starts at the Parquet file's folder, or at one above it."""
        if not (name := self.stored[row].as_py()) or "\0" in name:
            return None
        locations = [os.path.join(folder, name) for folder in group.column.folders]
        return next(filter(os.path.exists, locations[:-1]), locations[-1])

    def signatures(self, paths: Sequence[str]) -> list[int]:
        signatures = [0] * len(paths)
        for group, wanted in self.by_group(paths):
            for row, place in wanted:
                link = group.has_links and self.link(group, row)
                signatures[place] = hash((group.signature, row - group.start, signature_of(link) if link else 0))
        return signatures

    def load_of(self, cursor: Cursor, row: int) -> Load:
        if (cell := cursor.cell(row)) is None and (link := self.link(cursor.group, row)):
            return partial(read_link, link)
        return Held(cell or b"")

    def loader(self, path: str) -> Load:
        if (row := self.lookup.row(path)) < 0:
            return self.missing
        if not (self.cursor and self.cursor.reaches(row)):
            self.cursor = Cursor(self.groups[bisect.bisect_right(self.starts, row) - 1])
        return self.load_of(self.cursor, row)

    @property
    def missing(self) -> Load:
        return Missing(f"it is no longer in {os.path.basename(self.root)}")

    def ordered(self, paths: Sequence[str]) -> Sequence[int]:
        return list(self.lookup.rows(paths).argsort(kind="stable").tolist())

    def each_group(self, work: Callable[[Group, list[int]], Iterable[Any]], paths: Sequence[str]) -> dict[str, Any]:
        """What `work` gives for each of a group's rows, by path. Several groups are read at once."""

        def job(found: tuple[Group, list[tuple[int, int]]]) -> list[tuple[str, Any]]:
            results = work(found[0], [row for row, _ in found[1]])
            return list(zip((paths[place] for _, place in found[1]), results, strict=True))

        with ThreadPoolExecutor(min(usable_cores(), THREADS)) as pool:
            return dict(itertools.chain.from_iterable(pool.map(job, self.by_group(paths))))

    def loads(self, group: Group, rows: Iterable[int]) -> Iterator[Load]:
        return map(partial(self.load_of, Cursor(group)), rows)

    def reader(self, paths: Sequence[str]) -> Callable[[str], bytes]:
        loads: dict[str, Load] = self.each_group(self.loads, paths)
        return lambda path: loads.get(path, self.missing)()

    def group_digests(self, group: Group, rows: list[int]) -> Iterable[int]:
        """A collection is checked a part at a time, and each part has rows in every group."""
        if group.start not in self.swept:
            if len(rows) <= 1 + group.rows // SWEEP:
                return map(digest_of_load, self.loads(group, rows))
            loads = self.loads(group, range(group.start, group.start + group.rows))
            self.swept[group.start] = np.fromiter(map(digest_of_load, loads), np.int64)
        return list(self.swept[group.start][np.subtract(rows, group.start)].tolist())

    def digests(self, paths: Sequence[str]) -> dict[str, int]:
        return {path: digest for path, digest in self.each_group(self.group_digests, paths).items() if digest >= 0}

    @cached_property
    def labels(self) -> Any:
        """The other columns, then what a file's name and folder say. A row for each image."""
        files = [column.file for column in self.image_columns]
        beside_training = any(split_in(file) == "train" for file in files)
        splits = [split_in(file, beside_training) for file in files]
        of_files = ByFolder(files)(files).to_pylist() or [{} for _ in files]
        tables = []
        for column, split, labels in zip(self.image_columns, splits, of_files, strict=True):
            labels |= {"split": split} if len(set(splits) - {None}) > 1 else {}
            labels |= {"column": column.name} if column.suffix else {}
            rows, columns = column.table.metadata.num_rows, column.table.labels()
            for name, value in labels.items():
                columns.setdefault(name, pa.repeat(pa.scalar(value, pa.large_string()), rows))
            tables.append(pa.table([pa.nulls(rows), *columns.values()], ["", *columns]))  # it may have no label
        table = pa.concat_tables(tables, promote_options="default").remove_column(0)
        filled = [name for name in table.column_names if table[name].null_count < len(table)]
        return table.select(filled).combine_chunks()

    def labels_at(self, paths: Sequence[str]) -> Any:
        table = rows_at(self.labels, self.lookup.rows(paths))
        return table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string())))

    def columns(self) -> Callable[[Sequence[str]], Any] | None:
        return self.labels_at if self.labels.num_columns else None

    def labelled(
        self, paths: Iterable[str], labeller: Labeller, *, sample: bool = False, to_split: bool = False
    ) -> Iterator[Labels]:
        """A table or a pattern replaces the columns, but for the split."""
        given = labeller.table or labeller.pattern
        if not self.labels.num_columns or (given and "split" not in self.labels.column_names):
            yield from super().labelled(paths, labeller, sample=sample, to_split=to_split)
            return
        others = labeller(paths, self.folder, sample=sample) if given else None
        rows = (row for batch in batched(paths, ROWS, strict=False) for row in self.labels_at(batch).to_pylist())
        own = ({name: value for name, value in row.items() if value and (name == "split" or not given)} for row in rows)
        yield from own if others is None else (row | other for row, other in zip(own, others, strict=True))


def read_link(location: str) -> bytes:
    try:
        return read_regular(location)
    except UnreadableImage as error:
        raise UnreadableImage(f"the row has no bytes, only the path {location}: {error}") from None


def digest_of_load(load: Load) -> int:
    with suppress(UnreadableImage):
        return short_digest(digest_of(load()))
    return -1
