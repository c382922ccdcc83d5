"""The files of a folder, as items to pack."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from styleprint.data.labels.labeller import Labeller
from styleprint.data.plan import Item
from styleprint.images.listing import ImageFile, ImageFolder, read_listed


class Listing:
    """Files listed once and kept on disk. Iterating gives their paths, as often as labelling needs."""

    def __init__(self, database: sqlite3.Connection, files: Iterable[ImageFile]) -> None:
        self.database, columns = database, ImageFile._fields
        database.execute(f"CREATE TABLE files ({', '.join(columns)})")
        database.executemany(f"INSERT INTO files VALUES ({', '.join('?' * len(columns))})", files)

    def __iter__(self) -> Iterator[str]:
        return (path for (path,) in self.database.execute("SELECT path FROM files ORDER BY rowid"))

    def files(self) -> Iterator[ImageFile]:
        return map(ImageFile._make, self.database.execute("SELECT * FROM files ORDER BY rowid"))


def file_items(root: Path, files: Iterable[ImageFile], labeller: Labeller, to_split: bool = False) -> Iterator[Item]:
    with closing(sqlite3.connect("")) as database:
        listing = Listing(database, files)
        for file, labels in zip(listing.files(), labeller(listing, root, to_split=to_split), strict=True):
            yield Item(file.path, labels, partial(read_listed, str(root), file), (file.size, file.stamp), file.size)


def folder_items(root: Path, labeller: Labeller) -> Iterator[Item]:
    return file_items(root, ImageFolder(root), labeller, to_split=True)
