"""Which row of a label table is about which file."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.data.labels.splits import split_in
from styleprint.data.labels.table import plain_path


def as_prefix(folders: list[str]) -> str:
    return "".join(f"{folder}/" for folder in folders)


class Pairing:
    """All rows are read in one way, the one that fits the most files: as paths after some prefix, or as file names.

    Were each file to find its own way, a row whose file is gone would label another of that name.
    """

    def __init__(self, table: Path, rows: Collection[str], root: Path | None) -> None:
        self.table, self.rows, self.root = table, rows, root
        spellings = [os.path.abspath(root), os.path.realpath(root)] if root else []
        above = [plain_path(spelling).split("/") for spelling in spellings]
        self.own = ["", *(as_prefix(folders[-depth:]) for folders in above for depth in range(1, len(folders) + 1))]
        shared = os.path.commonprefix(list(rows)).split("/")[:-1]  # noqa: RUF071  # cut back to folders
        prefixes = [*self.own, *(as_prefix(shared[: depth + 1]) for depth in range(len(shared)))]
        self.ways: list[str | None] = [None]  # None is by file name
        if "/" in (lines := "\0".join(["", *rows])):
            self.ways = [way for way in dict.fromkeys(prefixes) if f"\0{way}" in lines]
        self.votes: Counter[str | None] = Counter()
        self.way: str | None = ""
        self.used: dict[str, str] = {}  # row -> the file that it labelled

    def find(self, path: str, way: str | None) -> str | None:
        name = path.rpartition("/")[2] if way is None else way + path
        if name not in self.rows:
            name = os.path.splitext(name)[0]
        return name if name in self.rows else None

    def add(self, path: str) -> None:
        if self.ways == [""]:
            return
        path = plain_path(path)
        for way in self.ways:
            if self.find(path, way):
                self.votes[way if "/" in path or way else ""] += 1  # a file name at the top is a whole path

    def settle(self) -> None:
        """Choose the way, once all files are added."""
        self.way = max(["", *self.ways], key=self.votes.__getitem__)
        if self.root is None or self.way is None or self.way in self.own:
            return
        folder, root = Path(self.way), self.root.resolve()
        places = [start / folder for start in (Path(), self.table.parent, root, *root.parents)]
        found = [place for place in places if os.path.isdir(place)]
        if root.exists() and any(place.samefile(root) for place in found):
            return
        splits = {split_in("/".join(place.parts[-2:])) for place in (folder, root)} - {None}
        if found or len(splits) > 1:
            raise UserError(
                f"the rows of {self.table} are about the files in {folder}, not those in {self.root}.\n"
                "Give the table of these images, or make its paths relative to their folder."
            )
        say(f"There is no folder {folder}, which all rows of {self.table} share: taking it to be {self.root}.")

    def row_of(self, path: str) -> str | None:
        row = self.find(plain_path(path), self.way)
        if row is not None and self.used.setdefault(row, path) != path:
            raise UserError(f"{self.table}: the row {row} fits both {self.used[row]} and {path}; give whole paths")
        return row

    def unused(self) -> list[str]:
        return [row for row in self.rows if row not in self.used] if len(self.used) < len(self.rows) else []
