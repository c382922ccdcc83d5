"""The form in which a shard holds an image."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import Image

from styleprint.images.formats.signs import JPEG_START, PNG_START
from styleprint.images.reader import Pixels, decode_image, decode_plain_png, encode, open_image
from styleprint.images.spec import ImageSpec, resize

PREMULTIPLIED = {2: "La", 4: "RGBa"}  # by the number of channels


def stored_form(data: bytes, max_side: int) -> tuple[str, bytes]:
    """The extension and bytes to store. JPEGs and PNGs that are small enough are kept byte for byte.

    Transparency is kept, since the ground is the model's to choose.
    """
    if (pixels := decode_plain_png(data)) is None:
        pixels = np.asarray(decode_image(data, max_side + 1))
    height, width = pixels.shape[:2]
    jpeg = data.startswith(JPEG_START)
    scale = max_side / min(height, width)
    if scale >= 1 and (jpeg or data.startswith(PNG_START)):
        return "jpg" if jpeg else "png", data
    if scale < 1:
        pixels = shrink(pixels, round(width * scale), round(height * scale))
    if jpeg:
        return "jpg", encode(pixels, "JPEG", quality=97, subsampling=0)
    return "png", encode(pixels, compress_level=1)


def fitted_if_changed(load: Callable[[], bytes], spec: ImageSpec, max_side: int) -> bytes:
    """A file that `spec` reads to the very pixels of the one that `load` gives, also after `stored_form`."""
    data = load()
    with suppress(Exception):  # the reader names the fault
        if data.startswith((JPEG_START, PNG_START)) and min(open_image(data).size) <= max_side:
            return data
    return encode(spec.read(data).squeeze(), compress_level=1)


def shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    """Colours count by their opacity, or those hidden under transparent pixels would bleed into the edges."""
    if pixels.ndim == 2 or not (mode := PREMULTIPLIED.get(pixels.shape[2])):
        return resize(pixels, width, height)
    small = resize(np.asarray(Image.fromarray(pixels).convert(mode)), width, height)
    return np.asarray(Image.frombytes(mode, (width, height), small.tobytes()).convert(mode.upper()))
