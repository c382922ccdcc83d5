"""Reading an embeddings folder, and finding its images and its model again."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from styleprint.base.arrays import Vectors
from styleprint.base.console import say
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.records import read_record
from styleprint.collection.parts import MANIFEST, PARTS, as_vectors, part_file, part_of
from styleprint.data.catalogue import open_shards
from styleprint.data.shard import read_shards
from styleprint.images.decoding import Decoded, chunked, decode_ahead
from styleprint.images.listing import as_name, as_text
from styleprint.images.reader import Pixels, read_file
from styleprint.images.spec import ImageSpec
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import Device


def read_part(file: Path, columns: list[str]) -> Any:
    try:
        with pq.ParquetFile(file, memory_map=True) as parquet:
            return parquet.read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{file} is damaged ({error}). Run styleprint embed again to mend it.") from None


class Collection:
    def __init__(self, folder: Path) -> None:
        self.folder, self.parts = folder, sorted(folder.glob("part-*.parquet"))
        if not self.parts or not (folder / MANIFEST).exists():
            raise UserError(f"there are no embeddings in {folder}. Make them with styleprint embed.")
        self.manifest = read_record(folder / MANIFEST, "embeddings")
        if pending := len(list(folder.glob("_pending-*"))):
            say(f"Warning: {pending} of the {PARTS} parts of {folder} are unfinished. Run styleprint embed again.")
        self.root: str = self.manifest["root"]

    def model(self, folder: Path | None = None, device: Device = "auto") -> Model:
        folder = folder or (self.folder / self.manifest["model_folder"]).resolve()
        if not folder.exists():
            raise UserError(f"the model of {self.folder} is not at {folder}: give --model")
        model = Model(folder, device)
        if model.identity != self.manifest["model"]:
            raise UserError(f"{folder} is not the model that made {self.folder}: give that one with --model")
        return model

    def count(self) -> int:
        return sum(len(read_part(part, ["size"])) for part in self.parts)

    def require_content(self) -> None:
        if not self.manifest["with_content"]:
            raise UserError(f"{self.folder} has no content vectors: embed into a new --out with --with-content")

    def name_of(self, file: Path) -> str | None:
        """The path under which `file` is stored, if it is in the collection."""
        if self.manifest["source"] == "shards":
            return None
        absolute = os.path.abspath(file)
        places = (absolute, os.path.join(file.parent.resolve(), file.name))
        names = map(as_text, (*(os.path.relpath(place, self.root) for place in places), absolute))
        return next((name for name in names if self.row(name, []) is not None), None)

    def row(self, path: str, columns: list[str]) -> dict[str, Vectors] | None:
        file = part_file(self.folder, part_of(path))
        if file not in self.parts:
            return None
        table = read_part(file, ["path", *columns])
        paths = table["path"].to_pylist()
        return {name: as_vectors(table[name])[paths.index(path)] for name in columns} if path in paths else None

    def failures(self) -> list[dict[str, str]]:
        files = sorted(self.folder.glob("_failures*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def images(self, paths: Sequence[str], spec: ImageSpec) -> Iterator[Decoded[str]]:
        """The images at `paths`, in that order. Those that are gone are failures."""
        packed = None
        if self.manifest["source"] == "shards":
            wanted = set(paths)
            samples = read_shards(open_shards(self.root).shards)
            packed = {sample.path: sample.data for sample in samples if sample.path in wanted}

        def fit(path: str) -> Pixels:
            if packed is None:
                return spec.read(read_file(os.path.join(self.root, as_name(path))))
            if path not in packed:
                raise UnreadableImage("it is no longer in the shards")
            return spec.read(packed[path])

        return decode_ahead(chunked(paths, spec), fit, spec)
