"""The images of a store, as items to pack."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from styleprint.base.atomic import locked, remove
from styleprint.base.console import progress
from styleprint.base.ownership import refuse_foreign
from styleprint.data.labels.labeller import Labeller
from styleprint.data.plan import Item, without_split
from styleprint.data.stores.folder import FolderStore
from styleprint.data.stores.store import Held, Store
from styleprint.images.listing import ImageFile

SPOOL = "_tmp-images"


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


def file_items(store: Store, files: Iterable[ImageFile], labeller: Labeller, to_split: bool = False) -> Iterator[Item]:
    with closing(sqlite3.connect("")) as database:
        listing = Listing(database, files)
        for file, labels in zip(listing.files(), store.labelled(listing, labeller, to_split=to_split), strict=True):
            yield Item(file.path, labels, store.loader(file.path), (file.size, file.stamp), file.size)


def folder_items(root: Path, labeller: Labeller) -> Iterator[Item]:
    store = FolderStore(root)
    return file_items(store, store, labeller, to_split=True)


def read_span(file: Path, offset: int, size: int) -> bytes:
    with file.open("rb") as opened:
        opened.seek(offset)
        return opened.read(size)


def spooled(items: Iterable[Item], spool: Path) -> Iterator[Item]:
    with spool.open("wb") as file, progress("reading", None) as bar:
        for item in items:
            if isinstance(item.load, Held):
                span = file.tell(), file.write(item.load.data)
                yield item._replace(load=partial(read_span, spool, *span), size=span[1])
            else:
                yield item
            bar.update()


@contextmanager
def store_items(
    store: Store, labeller: Labeller, out: Path, sample: list[ImageFile] | None = None
) -> Iterator[Iterator[Item]]:
    """All images with their splits, or a `sample` in which every image may teach, to be packed into `out`."""
    if sample is None:
        items = file_items(store, store, labeller, to_split=True)
    else:
        files = (sample[place] for place in store.ordered([file.path for file in sample]))
        items = (item._replace(labels=without_split(item.labels)) for item in file_items(store, files, labeller))
    if not store.in_order:
        yield items
        return
    # Packing shuffles, so the images pass through one file that can be read at random.
    refuse_foreign(out, "shards")
    with locked(out, "_lock-images"):
        try:
            yield spooled(items, out / SPOOL)
        finally:
            remove(out / SPOOL)
