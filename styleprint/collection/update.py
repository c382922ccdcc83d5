"""Bringing one part up to date. It is replaced whole, which gives resuming, updates and many machines."""

import json
from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from styleprint.base.atomic import remove, replacing, temporary_name, write_text
from styleprint.base.console import say
from styleprint.collection.parts import (
    PROOFS,
    DamagedPart,
    failures_file,
    open_file,
    part_file,
    pending_file,
    read_part,
    rows_of,
    vector_column,
)
from styleprint.collection.sources import Entry, Source

ROW_GROUP = 16384


class PartUpdate:
    def __init__(self, folder: Path, part: int, source: Source, spared: Container[str], counts: Counter[str]) -> None:
        """The rows of the `spared` paths stay although their files are not seen."""
        self.file, self.failures_file = part_file(folder, part), failures_file(folder, part)
        self.pending_file = pending_file(folder, part)
        self.stamp_column, self.counts = source.stamp_column, counts
        rows = [] if (table := self.read()) is None else rows_of(table)
        # Hashes stand in for rows, to keep a large collection's bookkeeping small.
        self.signatures = {hash(row.path): row.signature for row in rows}
        self.contents = {hash((row.path, row.sha256)) for row in rows}
        self.unclaimed = {hash(row.path) for row in rows if row.path not in spared}  # dropped at the end
        self.seen: set[int] = set()
        self.entries: list[Entry] = []
        self.failures: list[tuple[str, str]] = []

    def read(self) -> Any:
        try:
            return read_part(self.file, verify=True) if self.file.exists() else None
        except DamagedPart:
            say(f"{self.file} is damaged: its images are embedded again.")
            self.file.unlink()
            return None

    def wants(self, entry: Entry) -> bool:
        """Note that the entry is in the collection, and say whether it has to be read."""
        name = hash(entry.file.path)
        if name in self.seen:
            self.fail(entry, "an earlier image has the same path")
            return False
        self.seen.add(name)
        if self.signatures.get(name) != entry.signature:
            return True
        self.unclaimed.discard(name)
        self.counts["unchanged"] += 1
        return False

    def add(self, entry: Entry, embedded: bool) -> None:
        same = hash((entry.file.path, entry.sha256)) in self.contents
        self.counts["embedded" if embedded else "unchanged" if same else "renamed or copied"] += 1
        self.unclaimed.discard(hash(entry.file.path))
        entry.data = entry.load = None
        self.entries.append(entry)

    def fail(self, entry: Entry, reason: str) -> None:
        if entry.file.size >= 0 and entry.sha256 is None:  # it is there, and nothing says that its bytes have changed
            self.unclaimed.discard(hash(entry.file.path))
        self.failures.append((entry.file.path, reason))
        self.counts["failed"] += 1

    def new_rows(self) -> Any:
        paths, sizes, stamps = zip(*(entry.file for entry in self.entries), strict=True)
        vectors: list[Any] = [entry.vectors for entry in self.entries]
        stamp_type = pa.timestamp("ns", "UTC") if self.stamp_column == "modified" else pa.int64()
        return pa.table(
            {"path": pa.array(paths, pa.string())}
            | {name: vector_column(np.stack([row[name] for row in vectors])) for name in vectors[0]}
            | {"size": pa.array(sizes, pa.int64()), self.stamp_column: pa.array(stamps, stamp_type)}
            | {name: pa.array([getattr(entry, name) for entry in self.entries], kind) for name, kind in PROOFS.items()}
        )

    def save(self, complete: bool) -> None:
        """Write what is new. Rows that no file claimed are dropped only once the part is `complete`."""
        dropped = self.unclaimed if complete else set()
        self.counts["removed"] += len(dropped - self.seen)
        if self.entries or dropped:
            tables = [self.new_rows()] if self.entries else []
            if (old := self.read()) is not None:
                outdated = dropped | {hash(entry.file.path) for entry in self.entries}
                kept = old.filter([hash(path) not in outdated for path in old["path"].to_pylist()])
                tables = [kept, *(table.cast(kept.schema) for table in tables)]
            self.write(pa.concat_tables(tables).sort_by("path"))
            self.entries = []
        if complete:
            self.finish()

    def finish(self) -> None:
        if self.failures:
            lines = (json.dumps({"path": path, "reason": reason}) + "\n" for path, reason in sorted(self.failures))
            write_text(self.failures_file, "".join(lines))
        else:
            remove(self.failures_file)
        for leftover in (temporary_name(self.file), temporary_name(self.failures_file), self.pending_file):
            remove(leftover)

    def write(self, table: Any) -> None:
        if not len(table):
            remove(self.file)
            return
        with replacing(self.file) as temporary, open_file(temporary, "w") as file:
            # Floats do not compress, and search reads them faster plain.
            options = {"use_dictionary": False, "compression": {"path": "snappy"}, "write_statistics": False}
            pq.write_table(table, file, ROW_GROUP, write_page_checksum=True, **options)
