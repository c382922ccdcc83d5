"""What makes a command program: its argument parser, the options that need no model, and how it runs."""

import argparse
import gc
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from styleprint.base.console import run_plainly
from styleprint.base.errors import UserError
from styleprint.images.reader import tune_decoders

IMAGES = "a folder, a zip, or Parquet files with an image column"

COLLECT_AFTER = 50_000  # new objects. At Python's 700, the collector takes a fifth of importing and exporting.


class StoreOnce(argparse.Action):
    """argparse's own action keeps only the last value of a repeated option, without a word."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        if parser.given.setdefault(self.dest, values) != values:
            raise argparse.ArgumentError(self, "given more than once, with different values; give it once")
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """For one command line."""

    def __init__(self, subcommand: str, description: str | None) -> None:
        super().__init__(prog=f"styleprint {subcommand}".rstrip(), description=description, allow_abbrev=False)
        self.given: dict[str, object] = {}
        self.register("action", None, StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--labels", type=Path, metavar="TABLE", help="a CSV or TSV file with a path column")
    group.add_argument("--pattern", help="labels from paths, as in '{split}/{character}/{face}.png'")


def add_examples_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--examples", type=Path, metavar="TABLE", help="a CSV file that names the style of a few images, or none"
    )


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")


def add_prune_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prune", action="store_true", help="drop the row of every missing image, however many")


def run_command(main: Callable[[], None]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")  # a name that is not UTF-8 is printed as its own bytes
    tune_decoders()
    gc.set_threshold(COLLECT_AFTER)
    run_plainly(main)
