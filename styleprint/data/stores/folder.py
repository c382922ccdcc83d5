"""Images that are files."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from styleprint.data.stores.store import Load, Store, signature_of
from styleprint.images.listing import ImageFile, ImageFolder, as_name, describe, read_listed


def read_regular(location: str) -> bytes:
    return read_listed("", describe(location, location))


class FolderStore(Store):
    kind = "folder"

    def __init__(self, place: Path) -> None:
        super().__init__(place)
        self.folder = place

    def __iter__(self) -> Iterator[ImageFile]:
        yield from (listing := ImageFolder(self.place))
        self.ignored = listing.ignored

    def location(self, path: str) -> str:
        return os.path.join(self.root, as_name(path))

    def signatures(self, paths: Sequence[str]) -> list[int]:
        return [signature_of(self.location(path)) for path in paths]

    def loader(self, path: str) -> Load:
        return partial(read_regular, self.location(path))
