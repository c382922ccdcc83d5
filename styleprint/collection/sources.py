"""What there is to embed: a folder, a list of files, or shards."""

import os
import re
import zlib
from array import array
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from styleprint.base.errors import UserError
from styleprint.collection.parts import PARTS, part_of
from styleprint.data.catalogue import check_size, open_shards, total
from styleprint.data.remote import is_remote, public
from styleprint.data.shard import read_shards
from styleprint.images.listing import ImageFile, ImageFolder, describe, read_listed

MAX_FILES = 100_000_000


class Entry(NamedTuple):
    file: ImageFile
    data: bytes | None = None  # if it is read already


class Lot(NamedTuple):
    """Entries in any number. After them, no further entry belongs to the parts that it `completes`."""

    entries: Iterable[Entry]
    completes: Collection[int]


class Source:
    kind: str
    root: str  # which paths are relative to
    stamp_column = "modified"
    count: int | None = None  # of the entries in the parts that were asked for
    mean_size: float | None = None
    ignored = 0
    unreachable: Collection[str] = ()  # paths that may be folders, such as a link to a disk that is not mounted

    def open(self, parts: Collection[int]) -> Iterator[Lot]:
        """Fails at once, before any output is touched, if there is nothing to embed."""
        raise NotImplementedError

    def read(self, entry: Entry) -> bytes:
        return read_listed(self.root, entry.file) if entry.data is None else entry.data


class FileSource(Source):
    def files(self) -> Iterable[ImageFile]:
        raise NotImplementedError

    def open(self, parts: Collection[int]) -> Iterator[Lot]:
        # Packed into bytes and arrays, a million files take 60 MB and not 300.
        names, numbers = [bytearray() for _ in range(PARTS)], [array("q") for _ in range(PARTS)]
        present, unreachable = 0, set()
        for path, size, stamp in self.files():
            present += size >= 0
            if size < 0:
                unreachable.add(path)
            if present > MAX_FILES:
                raise UserError(f"there are more than the limit of {MAX_FILES:,} files: embed them in several outputs")
            if (part := part_of(path)) in parts:
                names[part] += path.encode() + b"\0"
                numbers[part].extend((size, stamp))
        if not present:
            raise UserError(f"none of the files to embed can be found under {self.root}")
        self.count, self.unreachable = sum(map(len, numbers)) // 2, unreachable
        self.mean_size = sum(sum(pairs[::2]) for pairs in numbers) / max(self.count, 1)

        def entries(part: int) -> Iterator[Entry]:
            rows = zip(names[part].decode().split("\0"), numbers[part][::2], numbers[part][1::2], strict=False)
            return (Entry(ImageFile(*row)) for row in sorted(set(rows)))

        return (Lot(entries(part), [part]) for part in parts)


class FolderSource(FileSource):
    kind = "images"

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = ImageFolder(folder), str(folder.resolve())

    def files(self) -> Iterator[ImageFile]:
        yield from self.folder
        self.ignored = self.folder.ignored


class ListSource(FileSource):
    """One path on each line. Relative paths start at the working directory, as those that `find` prints do."""

    kind = "list"

    def __init__(self, file: Path) -> None:
        self.file, self.root = file, os.getcwd()

    def files(self) -> Iterator[ImageFile]:
        with self.file.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            for line in lines:
                name = line.rstrip("\n")
                if "\0" in name or is_remote(name):
                    raise UserError(f"{self.file} must be UTF-8 text with one local path on each line")
                if not os.path.exists(name):
                    name = name.strip().strip('"')
                if name:
                    yield describe(name, re.sub(r"^(\./+)+", "", name))


class ShardSource(Source):
    """Every rank reads all shards, and decodes only the images of its own parts."""

    kind, stamp_column = "shards", "crc32"

    def __init__(self, location: str) -> None:
        self.shards = open_shards(location).shards
        self.root = public(location) if is_remote(location) else os.path.abspath(location)

    def open(self, parts: Collection[int]) -> Iterator[Lot]:
        for shard in self.shards:
            check_size(shard)
        self.count = (total(self.shards) * len(parts) // PARTS) or None
        return iter([Lot(self.entries(parts), parts)])

    def entries(self, parts: Collection[int]) -> Iterator[Entry]:
        empty = True
        for path, data, _ in read_shards(self.shards):
            empty = False
            if part_of(path) in parts:
                yield Entry(ImageFile(path, len(data), zlib.crc32(data)), data)
        if empty:
            raise UserError(f"no images in {self.root}")
