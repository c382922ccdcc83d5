"""The vectors that an output held when a job began, by the digest of their images' bytes."""

import tempfile
import threading
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.collection.parts import PARTS, DamagedPart, as_vectors, open_file, part_file, read_part

KEY = np.dtype("S32")  # half of a digest's characters: 128 bits


class Known(ExitStack):
    """A renamed image belongs to another part, by whose turn its own may be replaced. So all are held open."""

    def __init__(self, folder: Path, columns: list[str]) -> None:
        super().__init__()
        self.folder, self.columns, self.turn = folder, columns, threading.Lock()
        self.parts: list[Any] = []
        self.spilled: dict[int, Any] = {}
        for part in range(PARTS):
            with suppress(FileNotFoundError):
                self.parts.append(self.enter_context(open_file(part_file(folder, part))))

    def read(self, part: int, columns: list[str]) -> Any:
        """None if it is damaged, or if another machine replaced it. Its images are then embedded again."""
        with suppress(DamagedPart, OSError):
            return read_part(self.parts[part], columns, verify=True)

    @cached_property
    def index(self) -> Any:
        """Sorted digests, and the part and row of each."""
        keys, places = [np.empty(0, KEY)], [np.empty((0, 2), np.int32)]
        for part in range(len(self.parts)):
            if (table := self.read(part, ["sha256"])) is not None:
                keys.append(np.array([digest or "" for digest in table["sha256"].to_pylist()], KEY))
                places.append(np.column_stack([np.full(len(table), part), np.arange(len(table))]).astype(np.int32))
        order = np.concatenate(keys).argsort()
        return np.concatenate(keys)[order], np.concatenate(places)[order]

    def spill(self, part: int) -> Any:
        """A part's vectors, one record for each row, in a file with no name so that memory stays flat."""
        if (table := self.read(part, self.columns)) is None:
            return None
        records = np.empty(len(table), [(name, np.float32, (table[name].type.list_size,)) for name in self.columns])
        for name in self.columns:
            records[name] = as_vectors(table[name])
        with tempfile.TemporaryFile(dir=self.folder, prefix="_tmp-") as file:
            file.write(records.tobytes())
            file.flush()
            return np.asarray(np.memmap(file, records.dtype, "r"))

    def place(self, digest: str) -> list[int] | None:
        """A part and a row."""
        if not self.parts:
            return None
        with self.turn:
            keys, places = self.index
        key = digest[: KEY.itemsize].encode()
        at = keys.searchsorted(key)
        return places[at].tolist() if at < len(keys) and keys[at] == key else None

    def vectors(self, digest: str) -> dict[str, Vectors] | None:
        if not (place := self.place(digest)):
            return None
        part, row = place
        with self.turn:
            if part not in self.spilled:
                self.spilled[part] = self.spill(part)
        records = self.spilled[part]
        return None if records is None else {name: records[name][row] for name in self.columns}
