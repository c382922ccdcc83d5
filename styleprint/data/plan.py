"""Shuffling the items to pack into shards. The list is sorted on disk, so memory stays flat."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.hashing import stable_hash
from styleprint.data.copies import Copies
from styleprint.data.labels.labeller import label_order
from styleprint.data.labels.splits import split_named

SHARD_SIZES = (256, 5000)  # samples
SHARDS_WANTED = 32


class Item(NamedTuple):
    path: str
    labels: dict[str, str]  # `split`, if present, names the split
    load: Callable[[], bytes]  # runs in a worker process
    stamp: object = None  # changes whenever the bytes do
    size: int | None = None  # of its bytes. Only items of one size are checked for being copies.


def without_split(labels: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in labels.items() if name != "split"}


def split_of(item: Item) -> str | None:
    name = item.labels.get("split")
    split = name and split_named(name)
    if name is not None and not split:
        raise UserError(f"{item.path} has the split {name!r}: use train, val or test")
    return split


class Plan:
    """Items without a split are for training; if all are, a seeded share of them is held out as `val`."""

    def __init__(self, items: Iterable[Item], seed: int, held_out: float) -> None:
        self.database = sqlite3.connect("")  # private, on disk, and deleted on closing
        self.database.execute("CREATE TABLE items (split TEXT, rank INTEGER, size INTEGER, item BLOB)")
        self.counts: Counter[str] = Counter()
        self.label_names: dict[str, None] = {}
        self.fingerprint = 0
        self.database.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", (self.row(item, seed) for item in items))
        if not self.counts:
            raise UserError("there are no images to pack")
        if set(self.counts) == {"train"}:
            self.hold_out(int(self.counts["train"] * held_out), seed)
        elif (shared := Copies(self.database).across_splits()).images:
            say(
                f"{shared.images:,} held-out images are copies of training images, such as {shared.example}. "
                "The splits stay as you gave them, so scores on them will be too high."
            )

    def hold_out(self, count: int, seed: int) -> None:
        chosen = "SELECT rowid FROM items ORDER BY rank LIMIT ?"
        self.database.execute(f"UPDATE items SET split = 'val' WHERE rowid IN ({chosen})", [count])
        copies = Copies(self.database)
        if copies.across_splits().images:
            count = copies.hold_out_whole(count, seed)
            self.fingerprint ^= stable_hash("copies stay together")  # shards packed without that must not be resumed
        self.counts += Counter(train=-count, val=count)

    def row(self, item: Item, seed: int) -> tuple[str, int, int | None, bytes]:
        split = split_of(item) or "train"
        labels = without_split(item.labels)
        self.counts[split] += 1
        self.label_names = label_order([self.label_names, labels])
        self.fingerprint ^= stable_hash(item.path, split, labels, item.stamp)
        return split, stable_hash(seed, item.path), item.size, pickle.dumps(item._replace(labels=labels))

    def summary(self) -> dict[str, Any]:
        return {"images": dict(sorted(self.counts.items())), "fingerprint of files and labels": self.fingerprint}

    def shards(self) -> Iterator[tuple[str, list[Item]]]:
        """Each shard's file name and items."""
        for split, count in sorted(self.counts.items()):
            size = min(max(-(-count // SHARDS_WANTED), SHARD_SIZES[0]), SHARD_SIZES[1])
            cursor = self.database.execute("SELECT item FROM items WHERE split = ? ORDER BY rank", [split])
            for number in range(-(-count // size)):
                yield f"{split}-{number:06d}.tar", [pickle.loads(item) for (item,) in cursor.fetchmany(size)]
