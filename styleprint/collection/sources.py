"""What there is to embed: a store of images, a list of files, or shards."""

import os
import re
import zlib
from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from styleprint.base.arrays import Vectors
from styleprint.base.errors import UserError
from styleprint.base.hashing import digest_of, stable_hash
from styleprint.base.text import read_text
from styleprint.collection.parts import PARTS, part_of
from styleprint.data.catalogue import check_size, open_shards, total
from styleprint.data.remote import is_remote, public
from styleprint.data.shard import read_shards
from styleprint.data.stores.folder import FolderStore
from styleprint.data.stores.opening import open_store
from styleprint.data.stores.store import Held, Load, Store, short_digest, signature_of
from styleprint.images.listing import ImageFile, as_name, describe, read_listed

MAX_FILES = 100_000_000
BATCH = 4096


@dataclass(slots=True)
class Entry:
    file: ImageFile
    signature: int  # while it stays, so do the bytes
    data: bytes | None = None  # if it has been read already, as a shard's image has
    load: Load | None = None  # unless it is a file
    sha256: str | None = None  # once it has been read
    vectors: dict[str, Vectors] | None = None  # if its bytes were embedded before


class Lot(NamedTuple):
    """Entries in any number. After them, no further entry belongs to the parts that it `completes`."""

    entries: Iterable[Entry]
    completes: Collection[int]


class Source:
    kind: str
    root: str  # which paths are relative to
    list_file: str | None = None
    stamp_column = "modified"
    listing: list[int] | None = None  # for each part, a number that changes with its images; None if none is to be had
    mean_size: float | None = None
    ignored = 0
    store: Store  # shards have none

    def open(self) -> None:
        """Fails, before any output is touched, if there is nothing to embed."""
        raise NotImplementedError

    def count(self, parts: Collection[int]) -> int | None:
        raise NotImplementedError

    def lots(self, parts: Collection[int]) -> Iterator[Lot]:
        raise NotImplementedError

    def fetched(self, entries: Iterable[Entry]) -> Iterable[Entry]:
        """Those of a lot's entries that will be `read`, in their order. From here on their sizes are exact."""
        return entries

    def location(self, path: str) -> str:
        return os.path.join(self.root, as_name(path))

    def read(self, entry: Entry) -> bytes:
        """The entry's bytes. From here on it knows their digest."""
        data = entry.data
        if data is None:
            data = entry.load() if entry.load else read_listed(self.root, entry.file)
        entry.sha256 = entry.sha256 or digest_of(data)
        return data


class FileSource(Source):
    def files(self) -> Iterable[ImageFile]:
        raise NotImplementedError

    def signed(self) -> Iterator[tuple[ImageFile, int]]:
        for files in batched(self.files(), BATCH, strict=False):
            yield from zip(files, self.store.signatures([file.path for file in files]), strict=True)

    def open(self) -> None:
        # Packed into bytes and arrays, a million files take 70 MB and not 300.
        self.names, self.numbers = [bytearray() for _ in range(PARTS)], [array("q") for _ in range(PARTS)]
        self.listing = [0] * PARTS
        self.unreachable: set[str] = set()  # these may be folders, such as a link to a disk that is not mounted
        present = 0
        for (path, size, stamp), signature in self.signed():
            present += size >= 0
            if size < 0:
                self.unreachable.add(path)
            if present > MAX_FILES:
                raise UserError(f"there are more than the limit of {MAX_FILES:,} files: embed them in several outputs")
            part, name = part_of(path), path.encode()
            self.names[part] += name + b"\0"
            self.numbers[part].extend((size, stamp, signature))
            self.listing[part] += hash((zlib.crc32(name), signature)) % 2**26  # a sum that JSON holds exactly
        if not present:
            raise UserError(f"none of the files to embed can be found under {self.root}")
        self.mean_size = sum(sum(numbers[::3]) for numbers in self.numbers) / present

    def count(self, parts: Collection[int]) -> int:
        return sum(len(self.numbers[part]) for part in parts) // 3

    def listed(self, part: int) -> dict[str, tuple[int, int, int]]:
        """Each path's size, time and signature."""
        numbers = self.numbers[part]
        triples = zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)
        return dict(zip(self.names[part].decode().split("\0")[:-1], triples, strict=True))

    def lots(self, parts: Collection[int]) -> Iterator[Lot]:
        for part in parts:
            listed = sorted(self.listed(part).items())
            yield Lot((Entry(ImageFile(path, size, stamp), mark) for path, (size, stamp, mark) in listed), [part])


class StoreSource(FileSource):
    kind = "images"

    def __init__(self, store: Store) -> None:
        self.store, self.root = store, store.root

    def files(self) -> Iterator[ImageFile]:
        yield from self.store
        self.ignored = self.store.ignored


class FolderSource(StoreSource):
    def __init__(self, folder: Path) -> None:
        super().__init__(FolderStore(folder))


class ArchiveSource(StoreSource):
    def lots(self, parts: Collection[int]) -> Iterator[Lot]:
        if self.store.in_order:
            yield Lot((Entry(*signed) for signed in self.signed() if part_of(signed[0].path) in parts), parts)
        else:
            yield from super().lots(parts)

    def fetched(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            load = self.store.loader(entry.file.path)
            if isinstance(load, Held):
                entry.data, entry.file = load.data, entry.file._replace(size=len(load.data))
            else:
                entry.load = load
            yield entry


def open_images(src: Path) -> Source:
    """What `--images` names."""
    store = open_store(src)
    return StoreSource(store) if isinstance(store, FolderStore) else ArchiveSource(store)


class ListSource(FileSource):
    """One path on each line. Relative paths start at the working directory, as those that `find` prints do."""

    kind = "list"

    def __init__(self, file: Path) -> None:
        self.file, self.list_file, self.root = file, os.path.abspath(file), os.getcwd()

    def lines(self) -> list[str]:
        """`find` prints names as the disk has them, which may be text in no encoding."""
        data = self.file.read_bytes()
        lines = re.split(r"[\r\n]+", data.decode("utf-8-sig", "surrogateescape"))
        undecoded = [line for line in lines if re.search("[\0\udc80-\udcff]", line)]
        if undecoded and not any(map(os.path.lexists, undecoded)):
            return re.split(r"[\r\n]+", read_text(self.file))
        return lines

    def files(self) -> Iterator[ImageFile]:
        names = []
        for name in self.lines():
            if "\0" in name or is_remote(name):
                raise UserError(f"{self.file} must be text with one local path on each line")
            if name := name if os.path.exists(name) else name.strip().strip('"'):
                names.append(name)
        if names and all(map(os.path.isabs, names)):  # then the working directory is no part of the collection
            self.root = os.path.dirname(os.path.commonprefix(names))  # noqa: RUF071  # cut back to a folder
        self.store = FolderStore(Path(self.root))
        return (describe(name, re.sub(r"^(\./+)+", "", name)) for name in names)


class ShardSource(Source):
    """Every rank reads all shards, and decodes only the images of its own parts."""

    kind, stamp_column = "shards", "crc32"

    def __init__(self, location: str) -> None:
        self.shards = open_shards(location).shards
        self.root = public(location) if is_remote(location) else os.path.abspath(location)
        marks = [(shard.name, shard.sha256 or signature_of(shard.url)) for shard in self.shards]
        if all(mark for _, mark in marks):
            self.listing = [stable_hash(marks) % 2**53] * PARTS

    def open(self) -> None:
        for shard in self.shards:
            check_size(shard)

    def count(self, parts: Collection[int]) -> int | None:
        return (total(self.shards) * len(parts) // PARTS) or None

    def lots(self, parts: Collection[int]) -> Iterator[Lot]:
        yield Lot(self.entries(parts), parts)

    def entries(self, parts: Collection[int] = range(PARTS)) -> Iterator[Entry]:
        empty = True
        for path, data, _ in read_shards(self.shards):
            empty = False
            if part_of(path) in parts:
                digest = digest_of(data)
                yield Entry(ImageFile(path, len(data), zlib.crc32(data)), short_digest(digest), data, sha256=digest)
        if empty:
            raise UserError(f"no images in {self.root}")
