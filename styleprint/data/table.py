"""Labels read from a CSV or TSV table, however a spreadsheet saved it."""

import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.base.text import read_text

PATH_COLUMNS = ("path", "filepath", "imagepath", "relativepath", "file", "filename", "image", "imagename")
HEADER_WITHIN = 20  # rows; titles and notes may stand above the header
MAX_BYTES = 2**30


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip()


def plain_path(path: str) -> str:
    return clean(path).replace("\\", "/").removeprefix("./")


def plain_name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, [clean(cell) for cell in row]) for row in reader)


def find_header(text: str, table: Path) -> tuple[list[str], int, Iterator[tuple[int, list[str]]]]:
    """The header, the place of its path column, and the numbered rows below it."""
    for delimiter in ",;\t|":
        rows = split_rows(text, delimiter)
        for _, row in itertools.islice(rows, HEADER_WITHIN):
            names = [plain_name(cell) for cell in row]
            found = [name for name in PATH_COLUMNS if name in names]
            if found and sum(map(bool, names)) > 1:
                return row, names.index(found[0]), rows
    raise UserError(f"{table} needs a header row with a column named path or file, and at least one label column")


class LabelTable:
    """A row names its image by its relative path, below a folder that all rows share, or by its file name."""

    def __init__(self, table: Path) -> None:
        if table.stat().st_size > MAX_BYTES:
            raise UserError(f"{table} is larger than the limit of {MAX_BYTES >> 30} GiB")
        text = read_text(table)
        self.table = table
        self.rows: dict[str, tuple[str, ...]] = {}
        try:
            self.read(text)
        except csv.Error as error:
            raise UserError(f"{table} is not a readable table: {error}") from None
        shared = os.path.commonprefix([row.split("/")[:-1] for row in self.rows])  # noqa: RUF071  # of folders
        self.prefixes = ["".join(f"{folder}/" for folder in shared[:depth]) for depth in range(len(shared) + 1)]
        self.used: dict[str, str] = {}  # row -> the file that it labelled

    def read(self, text: str) -> None:
        header, path_column, rows = find_header(text, self.table)
        columns = [place for place, name in enumerate(header) if name and place != path_column]
        self.names = ["split" if plain_name(header[place]) == "split" else header[place] for place in columns]
        if len(set(self.names)) < len(self.names):
            raise UserError(f"{self.table} has two columns of one name: {', '.join(self.names)}")
        for line, row in rows:
            if any("\n" in cell for cell in row):
                raise UserError(f"{self.table}: a quote before line {line} is not closed, or a label has several lines")
            if any(row[len(header) :]):
                raise UserError(f"{self.table}, line {line}: more cells than the header has; quote the values")
            row += [""] * (len(header) - len(row))
            if not row[path_column] or row == header:
                continue
            path, values = plain_path(row[path_column]), tuple(row[place] for place in columns)
            if self.rows.setdefault(path, values) != values:
                raise UserError(f"{self.table}, line {line}: {path} has other labels in an earlier row")

    def labels(self, path: str) -> dict[str, str] | None:
        row = self.row_of(plain_path(path))
        if row is None:
            return None
        if self.used.setdefault(row, path) != path:
            raise UserError(f"{self.table}: the row {row} fits both {self.used[row]} and {path}; give whole paths")
        return {name: value for name, value in zip(self.names, self.rows[row], strict=True) if value}

    def row_of(self, path: str) -> str | None:
        candidates = [*(prefix + path for prefix in self.prefixes), path.rpartition("/")[2]]
        return next((row for row in candidates if row in self.rows), None)

    def unused(self) -> list[str]:
        return [row for row in self.rows if row not in self.used]
