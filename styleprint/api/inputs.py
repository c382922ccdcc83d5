"""The ways in which a program may hand over images and labels."""

import csv
import io
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
from PIL import Image

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.images.ground import Ground, on_ground
from styleprint.images.reader import Pixels, as_shown

type Place = str | os.PathLike[str]
type ImageLike = Place | bytes | IO[bytes] | Mapping[str, Any] | Image.Image | Pixels
"""A file's path, its bytes, or the open file; a Hugging Face dict of `bytes` and `path`; a PIL image; or a uint8 array
[H, W], [H, W, 1], [H, W, 3] (RGB) or [H, W, 4] (RGBA)."""
type Images = Iterable[ImageLike] | ImageLike
type LabelsLike = Place | Mapping[Any, Any] | Any
"""A CSV file, a dict from path to value, or a pandas or Arrow table with a path column."""

IMAGE_COLUMNS = ("image", "path")
BYTES = (bytes, bytearray, memoryview)


def pixels_of(image: object, ground: Ground) -> Pixels:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
            raise UserError(f"an array must be uint8 [H, W] or [H, W, 1|3|4], not {image.dtype} {list(image.shape)}")
        if not image.size:
            raise UnreadableImage("the array is empty")
        if image.shape[2:] != (4,):
            return np.ascontiguousarray(image[..., 0] if image.shape[2:] == (1,) else image)
        image = Image.fromarray(image)
    if not isinstance(image, Image.Image):
        kinds = "a path, bytes, an open file, a dict of bytes and path, a PIL image or a uint8 array"
        raise UserError(f"an image is {kinds}, not {type(image).__name__}")
    try:
        return np.asarray(on_ground(as_shown(image), ground))
    except OSError as error:
        raise UnreadableImage(f"damaged image: {error}") from None


def bytes_of(file: Any) -> bytes:
    """From its start, as Pillow reads it, so that a buffer which was just written needs no rewinding."""
    if isinstance(file, io.TextIOBase):
        raise UserError("an image file must be opened in binary mode, with 'rb'")
    if getattr(file, "seekable", bool)():
        file.seek(0)
    return bytes(file.read())


def plain_image(image: Any, ground: Ground) -> str | bytes | Pixels:
    """A path, a file's bytes, or pixels. An object is read here: its owner may close it once it is handed over."""
    image = image.as_py() if hasattr(image, "as_py") else image  # a cell of an Arrow table
    if isinstance(image, Mapping) and "image" in image:  # a row of a data set
        return plain_image(image["image"], ground)
    if isinstance(image, Mapping):
        if image.get("bytes") is None and image.get("path") is None:
            raise UserError(f"an image dict needs bytes or a path, and this one has: {', '.join(map(str, image))}")
        image = image["path"] if image.get("bytes") is None else image["bytes"]
    if isinstance(image, str | os.PathLike):
        return os.fspath(image)
    if isinstance(image, BYTES):
        return bytes(image)
    return bytes_of(image) if hasattr(image, "read") else pixels_of(image, ground)


def each_image(images: Any) -> Iterable[Any]:
    """Arrays [H, W] and [H, W, channels] are one; [N, H, W], [N, H, W, channels] and arrays of paths are many."""
    if hasattr(images, "column_names") or hasattr(images, "columns"):  # a table
        names = list(images.column_names if hasattr(images, "column_names") else images.columns)
        if not (column := next((name for name in IMAGE_COLUMNS if name in names), None)):
            raise UserError(f"give the table's column of images; none is named {' or '.join(IMAGE_COLUMNS)}")
        images = images[column]
    if isinstance(images, np.ndarray):
        is_one = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4))
    else:
        is_one = isinstance(images, (str, os.PathLike, Mapping, *BYTES))
        is_one = is_one or hasattr(images, "read") or hasattr(images, "as_py")
    many: Iterable[Any] = images if not is_one and isinstance(images, Iterable) else [images]
    return many


def as_label(cell: Any) -> object:
    """pandas marks a gap by NaN, NaT or NA, and beside one it makes 1 into 1.0."""
    if cell is None or (str(cell) in ("nan", "NaT", "<NA>") and not isinstance(cell, str)):
        return ""
    return int(cell) if isinstance(cell, float | np.floating) and float(cell).is_integer() else cell


def label_columns(labels: Any) -> Mapping[Any, Iterable[Any]]:
    if hasattr(labels, "to_pydict"):
        labels = labels.to_pydict()
    if not hasattr(labels, "items"):
        raise UserError(f"labels are a CSV file, a dict from path to value, or a table, not a {type(labels).__name__}")
    if not (items := dict(labels.items())):
        raise UserError("the labels are empty")
    if all(isinstance(value, Iterable) and not isinstance(value, str) for value in items.values()):
        return items
    return {"path": items.keys(), "label": items.values()}


@contextmanager
def users_mistakes() -> Iterator[None]:
    """A file that is missing or cannot be opened is one, as it is for a command."""
    try:
        yield
    except OSError as error:
        raise UserError(error) from error


@contextmanager
def label_file(labels: LabelsLike | None) -> Iterator[Path | None]:
    """Labels that are held in memory become a file, so that one reader matches them all to their images."""
    if labels is None or isinstance(labels, str | os.PathLike):
        yield None if labels is None else Path(labels)
        return
    with TemporaryDirectory(prefix="styleprint-") as folder:
        file, columns = Path(folder, "labels.csv"), label_columns(labels)
        with file.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as text:
            rows = zip(*(map(as_label, column) for column in columns.values()), strict=True)
            csv.writer(text).writerows(itertools.chain([columns], rows))
        try:
            yield file
        except UserError as error:
            raise type(error)(str(error).replace(str(file), "the table")) from None
