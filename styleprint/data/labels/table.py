"""Labels read from a CSV or TSV table, however a spreadsheet saved it."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.base.text import read_text

PATH_COLUMNS = ("path", "filepath", "imagepath", "relativepath", "file", "filename", "image", "imagename")
ID_COLUMNS = ("imagefile", "imagefilename", "imgpath", "imgname", "img", "imageid", "imgid", "fileid", "id", "name")
HEADER_WITHIN = 20  # rows; titles and notes may stand above the header
MAX_BYTES = 2**30


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\0", "").strip()  # fixed-width exports pad with NULs


def plain_path(path: str) -> str:
    return clean(path).replace("\\", "/").removeprefix("./")


def plain_name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def split_rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line."""
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, start = read(lines), 0
    for row in reader:
        whole = "".join(row)
        if "\n" in whole:
            try:  # a stray quote would swallow the rows below it
                list(read((line.rstrip() + "\n" for line in lines[start : reader.line_num]), strict=True))
            except csv.Error:
                raise csv.Error(f"a quote in line {start + 1} is not closed") from None
        yield start + 1, list(map(str.strip if whole.isascii() and "\0" not in whole else clean, row))
        start = reader.line_num


def find_header(text: str, table: Path) -> tuple[list[str], int, Iterator[tuple[int, list[str]]]]:
    """The header, the place of its path column, and the numbered rows below it."""
    lines = io.StringIO(text, newline=None).readlines()
    for known, delimiter in itertools.product((PATH_COLUMNS, ID_COLUMNS), ",;\t|"):
        rows = split_rows(lines, delimiter)
        with suppress(csv.Error):  # quotes pair up only with the right delimiter
            for _, row in itertools.islice(rows, HEADER_WITHIN):
                names = [plain_name(cell) for cell in row]
                found = [name for name in known if name in names]
                if found and sum(map(bool, names)) > 1:
                    return row, names.index(found[0]), rows
    raise UserError(f"{table} needs a header row with a column named path, file or id, and at least one label column")


@lru_cache(2**14)
def named(names: tuple[str, ...], values: tuple[str, ...]) -> dict[str, str]:
    """It is shared, and must not be changed."""
    return {name: value for name, value in zip(names, values, strict=True) if value}


class LabelTable:
    """The labels in each row, by the path or name that the row gives."""

    def __init__(self, table: Path) -> None:
        if table.stat().st_size > MAX_BYTES:
            raise UserError(f"{table} is larger than the limit of {MAX_BYTES >> 30} GiB")
        text = read_text(table)
        self.path = table
        self.rows: dict[str, tuple[str, ...]] = {}
        try:
            self.read(text)
        except csv.Error as error:
            raise UserError(f"{table} is not a readable table: {error}") from None
        if not self.rows:
            raise UserError(f"{table} has a header but no rows")

    def read(self, text: str) -> None:
        header, path_column, rows = find_header(text, self.path)
        columns = [place for place, name in enumerate(header) if name and place != path_column]
        self.names = tuple("split" if plain_name(header[place]) == "split" else header[place] for place in columns)
        if len(set(self.names)) < len(self.names):
            raise UserError(f"{self.path} has two columns of one name: {', '.join(self.names)}")
        distinct: dict[tuple[str, ...], tuple[str, ...]] = {}  # equal labels are kept once
        for line, row in rows:
            if len(row) != len(header):
                if any(row[len(header) :]):
                    raise UserError(f"{self.path}, line {line}: more cells than the header has; quote the values")
                row += [""] * (len(header) - len(row))
            if not row[path_column] or row == header:
                continue
            path, values = plain_path(row[path_column]), tuple(map(row.__getitem__, columns))
            if self.rows.setdefault(path, distinct.setdefault(values, values)) != values:
                raise UserError(f"{self.path}, line {line}: {path} has other labels in an earlier row")

    def labels(self, row: str | None) -> dict[str, str] | None:
        if row is None:
            return None
        return named(self.names, self.rows[row])
