"""Pack one of the known data sets into shards."""

from collections.abc import Callable, Iterator
from pathlib import Path

from shards.console import Parser, run_command, say_next
from shards.datasets import daiso100, demo, fonts, imagenet, imagenette, mnist
from shards.datasets.source import Source
from shards.errors import UserError
from shards.labels import add_label_arguments
from shards.plan import Item
from shards.writer import Packing, write_shards

# name -> its items, and the recipe to suggest
DATASETS: dict[str, tuple[Callable[[Source], Iterator[Item]], str]] = {
    "demo": (demo.items, "demo"),
    "mnist": (mnist.mnist_items, "handwriting"),
    "emnist": (mnist.emnist_items, "handwriting"),
    "fonts": (fonts.items, "glyphs"),
    "imagenette": (imagenette.items, "photos"),
    "imagenet": (imagenet.items, "imagenet"),
    "daiso100": (daiso100.items, "photos"),
}


def prepare(name: str, out: Path, source: Source | None = None) -> None:
    source = source or Source()
    if source.path and not source.path.exists():
        raise UserError(f"the source {source.path} does not exist")
    if (source.labels or source.pattern) and name != "daiso100":
        raise UserError(f"{name} brings its own labels: leave out --labels and --pattern")
    write_shards(DATASETS[name][0](source), out, Packing(), name)


def main() -> None:
    parser = Parser("shards.prepare", __doc__)
    parser.add_argument("name", choices=DATASETS)
    parser.add_argument("--source", type=Path, help="your copy; mnist, emnist and imagenette download without it")
    parser.add_argument("--out", type=Path, required=True, metavar="SHARDS")
    add_label_arguments(parser)
    arguments = parser.parse_args()
    prepare(arguments.name, arguments.out, Source(arguments.source, arguments.labels, arguments.pattern))
    recipe = DATASETS[arguments.name][1]
    run = f"runs/{arguments.name}"
    say_next("accelerate launch train/cvae.py --config", recipe, "--shards", arguments.out, "--run", run)


if __name__ == "__main__":
    run_command(main)
