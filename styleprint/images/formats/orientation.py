"""Turning an image as its metadata says."""

import struct
from contextlib import suppress

from PIL import Image

TAG = 274
WHOLE_NUMBERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i"}  # by TIFF's code for the type
TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turn_of(image: Image.Image) -> Image.Transpose | None:
    """None if the image is upright as stored, or if nothing legible says otherwise."""
    orientation = None
    with suppress(Exception):  # Pillow raises a dozen kinds for damaged metadata
        orientation = image.getexif().get(TAG)
    if orientation is None:
        with suppress(struct.error, AttributeError):
            orientation = in_damaged_exif(image.info.get("exif", b"").removeprefix(b"Exif\0\0"))
    return TURNS.get(orientation)


def in_damaged_exif(exif: bytes) -> int | None:
    """Pillow gives up at the first entry that points outside the block. The orientation's entry holds its own value."""
    order = "<" if exif.startswith(b"II") else ">"
    (start,) = struct.unpack_from(order + "I", exif, 4)
    (count,) = struct.unpack_from(order + "H", exif, start)
    for entry in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(order + "HH", exif, entry)
        if tag == TAG and kind in WHOLE_NUMBERS:
            return int(struct.unpack_from(order + WHOLE_NUMBERS[kind], exif, entry + 8)[0])
    return None
