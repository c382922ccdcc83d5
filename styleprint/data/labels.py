"""Where a file's labels come from: a table, a path pattern, or the folder that it lies in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.data.pattern import PathPattern
from styleprint.data.table import LabelTable

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def folder_labels(path: str) -> dict[str, str]:
    folders = path.split("/")[:-1]
    labels = {"split": folders.pop(0)} if folders and folders[0].lower() in SPLITS else {}
    return labels | ({"folder": "/".join(folders)} if folders else {})


def label_order(rows: Sequence[Mapping[str, object]]) -> dict[str, None]:
    """All label names, in the order of the fullest row: a blank cell must not move the content label back."""
    return {name: None for row in (max(reversed(rows), key=len, default={}), *rows) for name in row}


class Labeller:
    """Gives each path its labels, `split` among them, and remembers what did not pair up."""

    def __init__(self, table: Path | None = None, pattern: str | None = None) -> None:
        self.source = LabelTable(table) if table else PathPattern(pattern) if pattern else None
        self.matched = self.unmatched = 0
        self.example = ""

    def __call__(self, path: str) -> dict[str, str]:
        by_folder = folder_labels(path)
        if self.source is None:
            return by_folder
        labels = self.source.labels(path)
        if labels is None:
            self.unmatched += 1
            self.example = min(self.example or path, path)
        else:
            self.matched += 1
        by_folder.pop("folder", None)
        return by_folder | (labels or {})

    def report(self, complete: bool = True) -> None:
        """Say what did not pair up. Rows can be missed only if the files were `complete`, and no sample."""
        if self.source is None:
            return
        what = "row in the table" if isinstance(self.source, LabelTable) else "match to the pattern"
        if not self.matched:
            raise UserError(f"no file has a {what}. Paths are relative to the image folder, as in {self.example}")
        if self.unmatched:
            say(f"{self.unmatched:,} files have no {what} and stay unlabelled, such as {self.example}")
        if complete and isinstance(self.source, LabelTable) and (unused := self.source.unused()):
            say(f"{len(unused):,} rows have no file, such as {unused[0]}")
