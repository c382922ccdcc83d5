"""The layout of an embeddings folder. A stable hash of an image's path picks its part."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from styleprint.base.arrays import Vectors

DEFAULT_EMBEDDINGS = Path("embeddings")
MANIFEST = "_manifest.json"
PARTS = 64


def part_of(path: str) -> int:
    return zlib.crc32(path.encode()) % PARTS


def part_file(folder: Path, part: int) -> Path:
    return folder / f"part-{part:02d}.parquet"


def failures_file(folder: Path, part: int) -> Path:
    return folder / f"_failures-{part:02d}.jsonl"


def pending_file(folder: Path, part: int) -> Path:
    """Exists while the part is not up to date."""
    return folder / f"_pending-{part:02d}"


def vector_column(vectors: Vectors) -> Any:
    values = pa.Array.from_buffers(pa.float32(), vectors.size, [None, pa.py_buffer(np.ascontiguousarray(vectors))])
    return pa.FixedSizeListArray.from_arrays(values, vectors.shape[1])


def as_vectors(column: Any) -> Vectors:
    values: Any = np.concatenate([np.from_dlpack(chunk.flatten()) for chunk in column.chunks])
    vectors: Vectors = values.reshape(-1, column.type.list_size)
    return vectors
