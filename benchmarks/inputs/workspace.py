"""The real data sets as shards, and results that are kept, so that an interrupted benchmark resumes."""

import argparse
import itertools
import json
import os
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from styleprint.base.atomic import locked, replacing, write_text
from styleprint.base.hashing import stable_hash
from styleprint.data.datasets.mnist import mnist_items
from styleprint.data.datasets.source import Origin
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.plan import Item
from styleprint.data.writer import INDEX, Packing, write_shards

RECIPES = {"mnist": "handwriting", "glyphs": "glyphs", "eth80": "viewpoint"}
PATTERNS = {
    "glyphs": "{split}/{character}/{face}.png",
    "eth80": "{split}/{category}/*_{view}.jpg",
}


def for_tuning(name: str, items: Iterable[Item]) -> Iterator[Item]:
    """The training split alone, with a validation split cut from it by whole font families or whole objects."""
    train = [item for item in items if item.labels["split"] == "train"]

    def unit(item: Item) -> str:
        return {"glyphs": item.labels.get("face", ""), "eth80": item.path.rpartition("_")[0]}.get(name, item.path)

    place = {value: place for place, value in enumerate(sorted(set(map(unit, train))))}
    for item in train:
        held = {
            "mnist": stable_hash(item.path) % 6 == 0,
            "glyphs": place[unit(item)] // 38 % 3 == 1,  # neighbouring faces are one family
            "eth80": place[unit(item)] % 8 >= 6,  # the last two objects of each category
        }[name]
        yield item._replace(labels=item.labels | {"split": "val" if held else "train"})


class Workspace:
    def __init__(self, description: str | None, *names: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, default=os.environ.get("STYLEPRINT_DATA"), help="$STYLEPRINT_DATA")
        parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"), help="for data, runs and results")
        parser.add_argument("--only", nargs="+", choices=names, default=names, help="the rows to measure")
        arguments = parser.parse_args()
        if arguments.data is None:
            parser.error("give --data or set STYLEPRINT_DATA: see docs/benchmarks.md")
        self.data: Path = arguments.data
        self.folder: Path = arguments.work.absolute()
        self.names: Sequence[str] = arguments.only

    def images(self, archive: str) -> Path:
        folder = self.folder / "images" / archive
        with locked(folder.parent, f"_lock-{archive}", wait=True):
            if not folder.exists():
                with replacing(folder) as temporary, tarfile.open(self.data / f"{archive}.tar.gz") as tar:
                    tar.extractall(temporary, filter="data")
        return next(folder.iterdir())

    def items(self, name: str) -> Iterator[Item]:
        if name == "mnist":
            return mnist_items(Origin(self.data / "mnist"))
        items = folder_items(self.images(name), Labeller(pattern=PATTERNS[name]))
        # The content label comes first.
        return (item._replace(labels=dict(sorted(item.labels.items()))) for item in items)

    def shards(self, name: str, tuning: bool = False) -> str:
        out = self.folder / "shards" / f"{name}{'-tuning' * tuning}"
        with locked(out.parent, f"_lock-{out.name}", wait=True):
            if not (out / INDEX).exists():
                write_shards(for_tuning(name, self.items(name)) if tuning else self.items(name), out, Packing())
        return str(out)

    def kept(self, key: str, measure: Callable[[], Any]) -> Any:
        file = self.folder / "results" / f"{key}.json"
        with locked(file.parent, f"_lock-{key}", wait=True):
            if not file.exists():
                write_text(file, json.dumps(measure()))
        return json.loads(file.read_text())


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, as the docs hold it."""
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
