"""CSV files in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

FORMULA = ("=", "+", "-", "@")


def as_cell(value: object, mark: str) -> object:
    return f"{mark}{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA) else value


def write_csv(out: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is a path. A spreadsheet would run =1+1.png; with ./ before it, it names the same file."""
    with out.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        writer.writerows([as_cell(path, "./"), *(as_cell(value, "'") for value in rest)] for path, *rest in rows)
