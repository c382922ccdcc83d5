"""The labels of a collection's rows: from a table or a pattern, else those that its images came with."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from styleprint.base.errors import UserError
from styleprint.collection.parts import read_part
from styleprint.collection.stored import Collection
from styleprint.data.catalogue import open_shards
from styleprint.data.labels.columns import ByFolder, ByPath
from styleprint.data.labels.labeller import Labeller
from styleprint.data.remote import is_remote
from styleprint.data.shard import read_shards


class Paths:
    """Those of all rows, without the `prefix`, a part at a time and as often as they are needed."""

    def __init__(self, collection: Collection, prefix: str = "") -> None:
        self.parts, self.prefix = collection.parts, prefix

    def __iter__(self) -> Iterator[str]:
        for part in self.parts:
            paths = read_part(part, ["path"])["path"].to_pylist()
            yield from (path.removeprefix(self.prefix) for path in paths) if self.prefix else paths


def given_labels(collection: Collection, labeller: Labeller) -> ByPath:
    # A list may name its files in full, while tables and patterns start at their folder.
    listed = collection.manifest["source"] == "list" and not (labeller.pattern and labeller.pattern.is_absolute)
    below_root = Paths(collection, collection.root.rstrip("/") + "/" if listed else "")
    labels = labeller(below_root) if collection.packed else collection.store.labelled(below_root, labeller)
    return ByPath(zip(Paths(collection), labels, strict=True))


def own_labels(collection: Collection) -> Callable[[Sequence[str]], Any]:
    kept_inside = collection.packed or collection.manifest.get("store") == "parquet"
    if kept_inside and not (collection.at_hand or is_remote(collection.root)):
        raise UserError(
            f"the labels are stored with the images, which are no longer at {collection.root}.\n"
            f"Give a table or a pattern, or if they have moved, run: {collection.remedy()}"
        )
    if not collection.packed:
        return collection.store.columns() or ByFolder(Paths(collection))
    if (catalogue := open_shards(collection.root)).labels != ["folder"]:
        several = len(catalogue.splits) > 1
        stored = ByPath(
            (sample.path, sample.labels | ({"split": split} if several else {}))
            for split, shards in catalogue.splits.items()
            for sample in read_shards(shards)
        )
        if set(stored.table.column_names) - {"split"}:
            return stored
    return ByFolder(Paths(collection))


class Labels:
    def __init__(self, collection: Collection, labeller: Labeller) -> None:
        """Says which rows have no label. A table or a pattern that fits none is an error."""
        given = labeller.table or labeller.pattern
        self.columns = given_labels(collection, labeller) if given else own_labels(collection)

    def of(self, paths: Sequence[str]) -> Any:
        """An Arrow table with a string column for each label, the same in every call. With no labels it is empty."""
        return self.columns(paths)
