"""The files of a folder, as items to pack."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from styleprint.data.labels import Labeller
from styleprint.data.plan import Item
from styleprint.images.listing import ImageFile, ImageFolder, read_listed


def file_items(root: Path, files: Iterable[ImageFile], labeller: Labeller) -> Iterator[Item]:
    for file in files:
        yield Item(file.path, labeller(file.path), partial(read_listed, str(root), file), (file.size, file.stamp))
    labeller.report()


def folder_items(root: Path, labeller: Labeller) -> Iterator[Item]:
    return file_items(root, ImageFolder(root), labeller)
