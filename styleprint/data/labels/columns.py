"""Labels as Arrow columns of text, which are null where an image has none."""

import os
from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from styleprint.base.arrays import Indices
from styleprint.base.lookup import Lookup
from styleprint.data.labels.labeller import label_order
from styleprint.data.labels.splits import TopFolders


def as_columns(rows: Sequence[Mapping[str, str]]) -> Any:
    return pa.table({name: pa.array([row.get(name) for row in rows], pa.string()) for name in label_order(rows)})


def rows_at(table: Any, rows: Indices) -> Any:
    """Row -1 is all nulls."""
    return table.take(pa.array(rows, pa.int64(), mask=rows < 0)) if table.num_columns else table


class ByPath:
    """The labels that were given for each path. Equal ones are kept once."""

    def __init__(self, labelled: Iterable[tuple[str, Mapping[str, str]]]) -> None:
        distinct: dict[tuple[tuple[str, str], ...], int] = {}
        codes = array("q")

        def paths() -> Iterable[str]:
            for path, labels in labelled:
                codes.append(distinct.setdefault(tuple(labels.items()), len(distinct)))
                yield path

        self.lookup = Lookup(paths())
        self.codes, self.table = np.append(codes, -1), as_columns(list(map(dict, distinct)))

    def __call__(self, paths: Sequence[str]) -> Any:
        return rows_at(self.table, self.codes[self.lookup.rows(paths)])


def level_name(depth: int) -> str:
    return ("folder", "subfolder")[depth] if depth < 2 else f"subfolder {depth}"


class ByFolder:
    """A label for each level of folders, below those that all paths share."""

    def __init__(self, paths: Iterable[str]) -> None:
        folders = sorted({path.rpartition("/")[0] for path in paths})
        levels = [list(filter(None, folder.split("/"))) for folder in folders]
        shared = len(os.path.commonprefix(levels))  # noqa: RUF071  # of folders
        levels, tops = [names[shared:] for names in levels], TopFolders()
        for names in levels:
            tops.add("/".join([*names, ""]))
        splits, rows = tops.splits(), []
        # Several folders of one split keep their names, which tell them apart.
        first = int(0 < len(splits) == len(set(splits.values())))
        for names in levels:
            split = {"split": splits[names[0]]} if names and splits else {}
            rows.append(split | {level_name(depth): name for depth, name in enumerate(names[first:])})
        self.lookup, self.table = Lookup(folders), as_columns(rows)

    def __call__(self, paths: Sequence[str]) -> Any:
        return rows_at(self.table, self.lookup.rows(path.rpartition("/")[0] for path in paths))
