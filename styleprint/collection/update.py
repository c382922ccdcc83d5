"""Bringing one part up to date. It is replaced whole, which gives resuming, updates and many machines."""

import json
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from styleprint.base.arrays import Vectors
from styleprint.base.atomic import remove, replacing, write_text
from styleprint.base.console import say
from styleprint.collection.parts import failures_file, part_file, pending_file, vector_column
from styleprint.collection.sources import Source
from styleprint.images.listing import ImageFile

ROW_GROUP = 16384


class PartUpdate:
    def __init__(self, folder: Path, part: int, source: Source, counts: Counter[str]) -> None:
        self.file, self.failures_file = part_file(folder, part), failures_file(folder, part)
        self.pending_file, self.unreachable = pending_file(folder, part), source.unreachable
        self.stamp_column, self.counts = source.stamp_column, counts
        # Hashes stand in for rows, to keep a large collection's bookkeeping small.
        self.stored = set(map(hash, self.files_of(self.read(["path", "size", self.stamp_column]))))
        self.seen: dict[int, int] = {}  # path -> row
        self.files: list[ImageFile] = []
        self.vectors: list[dict[str, Vectors]] = []
        self.failures: list[tuple[str, str]] = []

    def read(self, columns: list[str] | None = None) -> Any:
        if not self.file.exists():
            return None
        try:
            with pq.ParquetFile(self.file, page_checksum_verification=True) as parquet:
                table = parquet.read(use_threads=False)
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            say(f"{self.file} is damaged: its images are embedded again.")
            self.file.unlink()
            return None
        return table.select(columns) if columns else table

    def files_of(self, table: Any) -> list[tuple[str, int, int]]:
        if table is None:
            return []
        columns = table["path"], table["size"], table[self.stamp_column].cast(pa.int64())
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def wants(self, file: ImageFile) -> bool:
        """Note that `file` is in the collection, and say whether it needs embedding."""
        name, row = hash(file.path), hash(file)
        if name in self.seen:
            self.fail(file, "an earlier image has the same path")
            return False
        self.seen[name] = row
        self.counts["unchanged"] += row in self.stored
        return row not in self.stored

    def add(self, files: list[ImageFile], vectors: dict[str, Vectors]) -> None:
        self.files += files
        self.vectors.append(vectors)
        self.counts["embedded"] += len(files)

    def fail(self, file: ImageFile, reason: str) -> None:
        self.failures.append((file.path, reason))
        self.counts["failed"] += 1

    def new_rows(self) -> Any:
        paths, sizes, stamps = zip(*self.files, strict=True)
        vectors = {name: vector_column(np.concatenate([v[name] for v in self.vectors])) for name in self.vectors[0]}
        stamp_type = pa.timestamp("ns", "UTC") if self.stamp_column == "modified" else pa.int64()
        about = {"size": pa.array(sizes, pa.int64()), self.stamp_column: pa.array(stamps, stamp_type)}
        return pa.table({"path": pa.array(paths, pa.string()), **vectors, **about})

    def keeps(self, stored: tuple[str, int, int], complete: bool) -> bool:
        if hash(stored[0]) in self.seen:
            return self.seen[hash(stored[0])] == hash(stored)
        out_of_reach = self.unreachable and any(
            str(above) in self.unreachable for above in PurePosixPath(stored[0]).parents
        )
        gone = complete and not out_of_reach
        self.counts["removed"] += gone
        return not gone

    def save(self, complete: bool) -> None:
        """Write what is new. Rows whose files were not seen are dropped only once the part is `complete`."""
        stale = complete and not self.stored.issubset(self.seen.values())
        if self.files or stale:
            tables = [self.new_rows()] if self.files else []
            if (old := self.read()) is not None:
                kept = old.filter([self.keeps(file, complete) for file in self.files_of(old)])
                tables = [kept, *(table.cast(kept.schema) for table in tables)]
            self.write(pa.concat_tables(tables).sort_by("path"))
            self.stored.update(map(hash, self.files))
            self.files, self.vectors = [], []
        if complete:
            self.finish()

    def finish(self) -> None:
        if self.failures:
            lines = (json.dumps({"path": path, "reason": reason}) + "\n" for path, reason in sorted(self.failures))
            write_text(self.failures_file, "".join(lines))
        else:
            remove(self.failures_file)
        remove(self.pending_file)

    def write(self, table: Any) -> None:
        if not len(table):
            remove(self.file)
            return
        with replacing(self.file) as temporary:
            # Floats do not compress, and search reads them faster plain.
            options = {"use_dictionary": False, "compression": {"path": "snappy"}, "write_statistics": False}
            pq.write_table(table, temporary, ROW_GROUP, write_page_checksum=True, **options)
