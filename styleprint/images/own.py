"""Telling the pictures that styleprint drew from a collection's images.

A picture carries a mark in its metadata, padded so that the file's size leaves a fixed remainder. Listing knows each
size already, so it opens one file in thousands to look for the mark, and the mark survives copying and renaming.
"""

import json
import os
from pathlib import Path
from typing import Any

from PIL.PngImagePlugin import PngInfo

from styleprint.base.ownership import MODEL_RECORD
from styleprint.images.formats.signs import extension_of
from styleprint.images.reader import Pixels, encode

MARK = b"Drawn by styleprint, which leaves it out of collections."
PERIOD, REMAINDER = 4096, 2718  # even, as every WebP's size is


def marked(picture: Pixels, kind: str) -> bytes:
    def padded(spaces: int) -> bytes:
        note, chunks = MARK + b" " * spaces, PngInfo()
        chunks.add_text("Comment", note)
        xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="%s"/>' % note
        options: dict[str, Any] = {"pnginfo": chunks} if kind == "PNG" else {"xmp": xmp}
        return encode(picture, kind, **options)

    return padded((REMAINDER - len(padded(0))) % PERIOD)


def may_be_marked(name: str, size: int) -> bool:
    """Uncompressed files may all have one size."""
    return size % PERIOD == REMAINDER and extension_of(name) not in ("bmp", "tif", "tiff", "ppm", "pgm")


def is_own_picture(entry: os.DirEntry[str], size: int) -> bool:
    if entry.name == "examples.png":  # unmarked, in a model folder of format version 1
        return all(Path(entry.path).with_name(name).is_file() for name in (MODEL_RECORD, "style_encoder.onnx"))
    if not may_be_marked(entry.name, size):
        return False
    with open(entry.path, "rb") as file:
        head = file.read(2 * PERIOD)
        file.seek(max(size - 2 * PERIOD, 0))
        return MARK in head or MARK in file.read()


def is_run(folder: str) -> bool:
    try:
        with open(os.path.join(folder, "run.json"), "rb") as file:
            return {"format_version", "shards"} <= set(json.load(file))
    except OSError, ValueError, TypeError:
        return False
