"""The table of known data sets."""

from collections.abc import Callable, Iterator
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.datasets import daiso100, demo, fonts, imagenet, imagenette, mnist
from styleprint.data.datasets.source import Origin
from styleprint.data.plan import Item
from styleprint.data.writer import Packing, write_shards

# name -> its items, and the recipe to suggest
DATASETS: dict[str, tuple[Callable[[Origin], Iterator[Item]], str]] = {
    "demo": (demo.items, "demo"),
    "mnist": (mnist.mnist_items, "handwriting"),
    "emnist": (mnist.emnist_items, "handwriting"),
    "fonts": (fonts.items, "glyphs"),
    "imagenette": (imagenette.items, "photos"),
    "imagenet": (imagenet.items, "imagenet"),
    "daiso100": (daiso100.items, "photos"),
}


def prepare(name: str, out: Path, source: Origin | None = None) -> None:
    source = source or Origin()
    if source.path and not source.path.exists():
        raise UserError(f"the source {source.path} does not exist")
    if (source.labels or source.pattern) and name != "daiso100":
        raise UserError(f"{name} brings its own labels: leave out --labels and --pattern")
    write_shards(DATASETS[name][0](source), out, Packing(), name)
