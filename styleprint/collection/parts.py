"""The layout of an embeddings folder. A stable hash of an image's path picks its part."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from styleprint.base.arrays import Vectors
from styleprint.base.errors import UserError

DEFAULT_EMBEDDINGS = Path("embeddings")
MANIFEST = "_manifest.json"
PARTS = 64
PROOFS = {"sha256": pa.string(), "signature": pa.int64()}  # null in the rows of format version 1


class Row(NamedTuple):
    """What a row knows of its file."""

    path: str
    size: int
    sha256: str | None
    signature: int | None


class DamagedPart(UserError):
    pass


def part_of(path: str) -> int:
    return zlib.crc32(path.encode()) % PARTS


def part_file(folder: Path, part: int) -> Path:
    return folder / f"part-{part:02d}.parquet"


def part_files(folder: Path) -> list[Path]:
    return [file for part in range(PARTS) if (file := part_file(folder, part)).exists()]


def failures_file(folder: Path, part: int) -> Path:
    return folder / f"_failures-{part:02d}.jsonl"


def pending_file(folder: Path, part: int) -> Path:
    """Exists while the part is not up to date."""
    return folder / f"_pending-{part:02d}"


def open_file(file: Path, mode: str = "r") -> Any:
    return pa.OSFile(os.fsencode(file), mode)  # as text, Arrow takes only names that are UTF-8


def read_part(file: Any, columns: list[str] | None = None, verify: bool = False) -> Any:
    """Some columns, or all, of a part that is named or already open."""
    try:
        opened = (open_file(file) if verify else pa.memory_map(os.fsencode(file))) if isinstance(file, Path) else file
        table = pq.ParquetFile(opened, page_checksum_verification=verify).read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise DamagedPart(f"{file} is damaged ({error}). Run styleprint embed again to mend it.") from None
    for name, kind in PROOFS.items():
        if name not in table.column_names and (columns is None or name in columns):
            table = table.append_column(name, pa.nulls(len(table), kind))
    return table


def count_rows(file: Path) -> int:
    return len(read_part(file, ["size"]))


def rows_of(table: Any) -> list[Row]:
    return list(map(Row, *(table[name].to_pylist() for name in Row._fields), strict=True))


def vector_column(vectors: Vectors) -> Any:
    values = pa.Array.from_buffers(pa.float32(), vectors.size, [None, pa.py_buffer(np.ascontiguousarray(vectors))])
    return pa.FixedSizeListArray.from_arrays(values, vectors.shape[1])


def as_vectors(column: Any) -> Vectors:
    values: Any = np.concatenate([np.from_dlpack(chunk.flatten()) for chunk in column.chunks])
    vectors: Vectors = values.reshape(-1, column.type.list_size)
    return vectors


def fair_vectors(parts: Sequence[Path], column: str, least: int) -> Vectors:
    """Of the first parts, up to `least` rows or a few more. Parts are filled by a hash, so that is a fair sample."""
    found: list[Vectors] = []
    for part in parts:
        if sum(map(len, found)) >= least:
            break
        found.append(as_vectors(read_part(part, [column])[column]))
    return np.concatenate(found)
