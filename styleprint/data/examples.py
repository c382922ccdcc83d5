"""A table's examples, from wherever the images are."""

from pathlib import Path

from styleprint.data.catalogue import open_shards
from styleprint.data.labels.examples import Examples, ExampleTable
from styleprint.data.shard import read_shards
from styleprint.data.stores.store import Store
from styleprint.images.spec import ImageSpec

NONE = Path("none")  # in place of a table, unless there is such a file


def refuse_bad_table(file: Path | None) -> None:
    """Before anything is written."""
    if file and (file != NONE or file.exists()):
        ExampleTable(file)


def examples_in(images: Store | str, file: Path, spec: ImageSpec) -> Examples:
    """`images` is a store, or the location of shards."""
    if file == NONE and not file.exists():
        return Examples([], [])
    table = ExampleTable(file)
    if isinstance(images, Store):
        listed = table.find(((image.path, None) for image in images), images.folder)
        return table.read(listed, images.reader(list(listed)), spec)
    packed = table.find(((sample.path, sample.data) for sample in read_shards(open_shards(images).shards)), None)
    return table.read(packed, lambda path: packed[path][1], spec)
