"""One Parquet file: which of its columns are images and which are labels, and reading them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from styleprint.base.errors import UserError
from styleprint.data.members import ANNOTATION, IMAGE_NAMES
from styleprint.images.formats.signs import HEAD, starts_like_image

BUFFER_BYTES = 2**16  # without a buffer, Arrow reads a row group whole
BATCH_BYTES = 2**20
SNIFFED = 16
PANDAS_INDEX = "__index_level_"
LFS_POINTER = b"version https://git-lfs"


def is_binary(kind: Any) -> bool:
    tests = types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary
    return any(test(kind) for test in tests)


def is_label(kind: Any) -> bool:
    kind = kind.value_type if types.is_dictionary(kind) else kind
    tests = types.is_string, types.is_large_string, types.is_string_view, types.is_boolean, types.is_integer
    return any(test(kind) for test in (*tests, types.is_floating, types.is_date))


def features_of(schema: Any) -> dict[str, dict[str, Any]]:
    """What the datasets library noted of each column."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: feature for name, feature in features.items() if isinstance(feature, dict)}
    return {}


def leaf(column: Any, name: str) -> Any:
    """A struct's field, null where the struct is. A plain column is its own bytes."""
    return pc.struct_field(column, name) if types.is_struct(column.type) else column


def as_labels(column: Any, classes: list[str] | None) -> Any:
    if classes and types.is_integer(column.type):  # -1 stands for no class
        codes = pc.index_in(column.cast(pa.int64()), pa.array(range(len(classes)), pa.int64()))
        column = pa.array(map(str, classes), pa.large_string()).take(codes)
    if types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    column = column.cast(pa.large_string())
    return pc.if_else(pc.equal(column, ""), None, column)


class Table:
    def __init__(self, location: Path) -> None:
        self.location = location
        self.metadata: Any = None
        with self.opened() as file:
            self.metadata, self.schema = file.metadata, file.schema_arrow
        self.features = features_of(self.schema)
        self.fields = [field for field in self.schema if self.schema.names.count(field.name) == 1]
        self.leaves = [self.metadata.schema.column(place).path for place in range(self.metadata.num_columns)]

    @contextmanager
    def opened(self) -> Iterator[Any]:
        try:
            with pa.OSFile(os.fsencode(self.location)) as file:  # as text, Arrow takes only names that are UTF-8
                yield pq.ParquetFile(file, metadata=self.metadata, buffer_size=BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            with suppress(OSError), self.location.open("rb") as start:
                if start.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise UserError(f"{self.location} only points to its data: run git lfs pull") from None
            reason = str(error).splitlines()[0].rstrip(".")
            raise UserError(
                f"{self.location} is not a whole Parquet file: {reason}.\nFetch or write it again."
            ) from None

    def leaf_of(self, column: str, name: str) -> str:
        return f"{column}.{name}" if types.is_struct(self.schema.field(column).type) else column

    def holds_images(self, field: Any) -> bool:
        kind, noted = field.type, self.features.get(field.name, {}).get("_type", "Value")
        if noted != "Value":
            return bool(noted == "Image" and types.is_struct(kind))
        if types.is_struct(kind):
            return bool(kind.get_field_index("bytes") >= 0 and is_binary(kind.field("bytes").type))
        if not (is_binary(kind) and self.metadata.num_rows):
            return False
        with self.opened() as file:
            batches = (batch[0].drop_null() for batch in file.iter_batches(SNIFFED, columns=[field.name]))
            return any(starts_like_image(data.as_py()[:HEAD]) for data in next(filter(len, batches), []))

    def image_columns(self) -> tuple[list[str], list[str]]:
        """Those with the best claim to be the image, and the others. Equal claims, such as two views, all count."""
        images = [field.name for field in self.fields if self.holds_images(field)]
        claims = {name: (name.lower() in IMAGE_NAMES, not ANNOTATION.search(name)) for name in images}
        best = [name for name, claim in claims.items() if claim == max(claims.values())]
        return best, [name for name in claims if name not in best]

    def chunk(self, column: str, group: int) -> Any:
        """What the footer says of a row group's images."""
        return self.metadata.row_group(group).column(self.leaves.index(self.leaf_of(column, "bytes")))

    def names(self, column: str) -> Any:
        """The paths that are stored with the images."""
        if (path := f"{column}.path") not in self.leaves:
            return pa.nulls(self.metadata.num_rows, pa.large_string())
        with self.opened() as file:
            return leaf(file.read([path], use_threads=False)[0], "path").cast(pa.large_string()).combine_chunks()

    def batches(self, column: str, group: int) -> Iterator[Any]:
        """A row group's bytes, a few images at a time."""
        chunk = self.chunk(column, group)
        rows = min(max(BATCH_BYTES * chunk.num_values // (chunk.total_uncompressed_size + 1), 1), 1024)
        with self.opened() as file:
            for batch in file.iter_batches(rows, [group], [self.leaf_of(column, "bytes")], use_threads=False):
                yield leaf(batch[0], "bytes")

    def labels(self) -> dict[str, Any]:
        """As text. The first is taken for the content, so classes come first, and numbers of rows or captions last."""
        classes = {name: feature["names"] for name, feature in self.features.items() if "names" in feature}
        names = [
            field.name for field in self.fields if is_label(field.type) and not field.name.startswith(PANDAS_INDEX)
        ]
        with self.opened() as file:
            table = file.read(names, use_threads=False)
        columns = {name: as_labels(table[name], classes.get(name)) for name in names}
        names.sort(key=lambda name: (name not in classes, name != "label", len(columns[name].unique()) == len(table)))
        return {name: columns[name] for name in names}
