"""The `--out` of the commands that list files."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from styleprint.base.atomic import replacing, sole_writer
from styleprint.base.console import printable, say
from styleprint.base.spreadsheet import write_csv
from styleprint.commands.program import add_overwrite_option
from styleprint.images.pictures import refuse_existing


def add_list_options(parser: argparse.ArgumentParser, json_help: str) -> None:
    parser.add_argument("--out", type=Path, metavar="FILES.csv", help="write the files as a table")
    parser.add_argument("--json", action="store_true", help=json_help)
    add_overwrite_option(parser)


def refuse_taken(arguments: argparse.Namespace) -> None:
    if arguments.out:
        refuse_existing(arguments.out, arguments.overwrite)


def scored(files: Any) -> Iterator[tuple[str, float]]:
    """Of an Arrow table of path and score."""
    for batch in files.to_batches(10_000):
        yield from zip(batch["path"].to_pylist(), (round(s, 4) for s in batch["score"].to_pylist()), strict=True)


def print_some(files: Any, count: int, indent: str = "  ") -> None:
    for path, score in scored(files.slice(0, count)):
        print(f"{indent}{score:5.2f}  {printable(path)}")
    if len(files) > count:
        print(f"{indent}and {len(files) - count:,} more")


def write_list(arguments: argparse.Namespace, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if arguments.out:
        with sole_writer(arguments.out), replacing(arguments.out) as temporary:
            refuse_taken(arguments)
            write_csv(temporary, header, rows)
        say(f"Wrote {arguments.out}.")
