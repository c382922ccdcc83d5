"""The table of every image's cluster."""

import csv
from pathlib import Path

import numpy as np

from styleprint.analysis.clusters import assign
from styleprint.answers.sample import Current
from styleprint.base.arrays import Vectors
from styleprint.collection.parts import as_vectors


def as_cell(path: str) -> str:
    """A spreadsheet would run =1+1.png as a formula. With ./ before it, it is text and names the same file."""
    return f"./{path}" if path.lstrip().startswith(("=", "+", "-", "@")) else path


def write_assignments(current: Current, centres: Vectors, out: Path) -> list[int]:
    """Clusters count from 1, as on the page. Returns their sizes."""
    sizes = np.zeros(len(centres), np.int64)
    with out.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["path", "cluster", "distance"])
        for table in filter(len, map(current.only, current.parts())):
            styles = as_vectors(table["style"])
            members = assign(styles, centres)
            distances = np.linalg.norm(styles - centres[members], axis=1).astype(np.float64).round(4)
            paths = map(as_cell, table["path"].to_pylist())
            writer.writerows(zip(paths, (members + 1).tolist(), distances.tolist(), strict=True))
            sizes += np.bincount(members, minlength=len(centres))
    current.say_left_out()
    counts: list[int] = sizes.tolist()
    return counts
