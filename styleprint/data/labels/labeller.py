"""Where a file's labels come from: a table, a path pattern, or the folder that it lies in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.data.labels.pairing import Pairing
from styleprint.data.labels.pattern import PathPattern
from styleprint.data.labels.splits import TopFolders
from styleprint.data.labels.table import LabelTable

type Labels = dict[str, str]


def label_order(rows: Sequence[Mapping[str, object]]) -> dict[str, None]:
    """All label names, in the order of the fullest row: a blank cell must not move the content label back."""
    return {name: None for row in (max(reversed(rows), key=len, default={}), *rows) for name in row}


def folder_labels(path: str, splits: dict[str, str]) -> Labels:
    """`splits` gives those of the top folders. Several of one split keep their names, which tell them apart."""
    folders = path.split("/")[:-1]
    labels = {"split": splits[folders[0]]} if folders and splits else {}
    if labels and list(splits.values()).count(labels["split"]) == 1:
        del folders[0]
    return labels | ({"folder": "/".join(folders)} if folders else {})


class Labeller:
    """Gives the files of a collection their labels, `split` among them."""

    def __init__(self, table: Path | None = None, pattern: str | None = None) -> None:
        self.table = LabelTable(table) if table else None
        self.pattern = PathPattern(pattern) if pattern else None

    def __call__(
        self, paths: Iterable[str], root: Path | None = None, *, sample: bool = False, to_split: bool = False
    ) -> Iterator[Labels]:
        """The labels of each of `paths`, which lie below `root` and are read twice. Then says what did not pair up.

        In a `sample` of the files, rows are not missed. If the labels are `to_split` by, unclear splits are refused.
        """
        tops, table = TopFolders(), self.table
        pairing = Pairing(table.path, table.rows, root) if table else None
        for path in paths:
            tops.add(path)
            if pairing:
                pairing.add(path)
        if to_split and not self.explains_top_folders():
            tops.refuse_unclear()
        splits = tops.splits()
        if table and pairing:
            pairing.settle()
            yield from matched(paths, splits, lambda path: table.labels(pairing.row_of(path)), "row in the table")
            if not sample and (unused := pairing.unused()):
                say(f"{len(unused):,} rows have no file, such as {unused[0]}")
        elif self.pattern:
            yield from matched(paths, splits, self.pattern.labels, "match to the pattern")
        else:
            yield from (folder_labels(path, splits) for path in paths)

    def explains_top_folders(self) -> bool:
        if self.pattern:
            return "split" in self.pattern.names or self.pattern.takes_top_folder
        return self.table is not None and "split" in self.table.names


def matched(
    paths: Iterable[str], splits: dict[str, str], source: Callable[[str], Labels | None], what: str
) -> Iterator[Labels]:
    found, missed, example = 0, 0, ""
    for path in paths:
        labels, split = source(path), splits.get(path.partition("/")[0])
        if labels is None:
            missed, example = missed + 1, min(example or path, path)
        else:
            found += 1
        yield ({"split": split} if split else {}) | (labels or {})
    if not found:
        raise UserError(f"no file has a {what}. Paths are relative to the image folder, as in {example}")
    if missed:
        say(f"{missed:,} files have no {what} and stay unlabelled, such as {example}")
