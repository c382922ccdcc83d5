"""Finding the items of a plan that have the same bytes, so that none is both trained on and held out."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from styleprint.base.console import progress
from styleprint.base.errors import UnreadableImage
from styleprint.base.hashing import stable_hash
from styleprint.base.parallel import map_in_processes

CHUNK = 256  # items in one task
ON_BOTH_SIDES = "MAX(split = 'train') AND MAX(split != 'train')"


class Shared(NamedTuple):
    images: int
    example: str


def digests(rows: list[tuple[int, bytes]]) -> list[tuple[int, bytes | None]]:
    def digest(item: bytes) -> bytes | None:
        try:
            return hashlib.sha256(pickle.loads(item).load()).digest()[:16]
        except UnreadableImage:  # packing records why
            return None

    return [(row, digest(item)) for row, item in rows]


class Copies:
    """Works on a plan's table of items. Only files whose size gives cause are read."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.execute("CREATE TABLE digests (id INTEGER PRIMARY KEY, digest BLOB)")
        database.execute(
            "CREATE VIEW known AS SELECT items.rowid AS id, split, rank, digest"
            " FROM items LEFT JOIN digests ON digests.id = items.rowid"
        )

    def read(self, sizes_having: str) -> None:
        sizes = f"SELECT size FROM items GROUP BY size HAVING {sizes_having}"
        cursor = self.database.execute(
            f"SELECT rowid, item FROM items WHERE size IN ({sizes}) AND rowid NOT IN (SELECT id FROM digests)"
        )
        with progress("looking for copies", None) as bar:
            for found in map_in_processes(digests, iter(lambda: cursor.fetchmany(CHUNK), [])):
                self.database.executemany("INSERT INTO digests VALUES (?, ?)", found)
                bar.update(len(found))

    def across_splits(self) -> Shared:
        """The held-out items that have a copy in training."""
        self.read(ON_BOTH_SIDES)
        images, row = self.database.execute(
            "SELECT SUM(images), MIN(example) FROM ("
            " SELECT SUM(split != 'train') AS images, MIN(IIF(split != 'train', id, NULL)) AS example"
            f" FROM known WHERE digest IS NOT NULL GROUP BY digest HAVING {ON_BOTH_SIDES})"
        ).fetchone()
        example = self.database.execute("SELECT item FROM items WHERE rowid = ?", [row]).fetchone()
        return Shared(images, pickle.loads(example[0]).path) if images else Shared(0, "")

    def hold_out_whole(self, wanted: int, seed: int) -> int:
        """Draw `val` anew, taking each image with all its copies. Returns its size, which is at most `wanted`."""
        self.read("COUNT(*) > 1")
        self.database.create_function("draw", 1, lambda image: stable_hash(seed, image))
        # An image with very many copies, such as a placeholder, comes last: it would be most of the split.
        groups = self.database.execute(
            "SELECT IFNULL(digest, rank) AS image, COUNT(*) FROM known GROUP BY image"
            " ORDER BY COUNT(*) > 1 + ? / 4, draw(image)",
            [wanted],
        )
        count = 0

        def fitting() -> Iterator[tuple[object]]:
            nonlocal count
            for image, copies in groups:
                if count + copies <= wanted:
                    count += copies
                    yield (image,)

        self.database.execute("CREATE TABLE held (image PRIMARY KEY)")
        self.database.executemany("INSERT INTO held VALUES (?)", fitting())
        held = "SELECT id FROM known WHERE IFNULL(digest, rank) IN held"
        self.database.execute(f"UPDATE items SET split = IIF(rowid IN ({held}), 'val', 'train')")
        return count
