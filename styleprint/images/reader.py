"""The one image reader: bytes to the upright 8-bit pixels that a viewer shows."""

import io
import logging
import os
import struct
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from styleprint.base.errors import UnreadableImage
from styleprint.images.formats.colour import coded_profile, in_srgb
from styleprint.images.formats.depth import from_samples
from styleprint.images.formats.limits import PAST_PILLOWS_LIMIT, TOO_MANY_PIXELS, check_size, our_pixel_limit
from styleprint.images.formats.mending import PNG_END, mended
from styleprint.images.formats.orientation import turn_of
from styleprint.images.formats.signs import (
    CERTAIN,
    HEAD,
    JPEG_START,
    JPEG_XL,
    PNG_START,
    TIFF,
    cannot_read,
    unreadable_by_content,
    unreadable_by_name,
)
from styleprint.images.ground import Ground, on_ground

type Pixels = NDArray[np.uint8]

# TGA has no signature, so it is tried last.
PILLOW_FORMATS = (
    *("JPEG", "PNG", "GIF", "BMP", "WEBP", "PPM", "TIFF", "AVIF", "JPEG2000"),
    *("PSD", "ICO", "ICNS", "QOI", "PCX", "DDS", "SGI", "DIB", "TGA"),
)
PNG_CORRECTIONS = (b"tRNS", b"iCCP", b"cICP", b"eXIf", b"acTL", b"XML:", b"Raw profile")
BITS_PER_SAMPLE, PHOTOMETRIC = 258, 262  # TIFF tags


def tune_decoders() -> None:
    """For a process that is styleprint's own: these settings hold for all of it."""
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")  # about odd metadata
    for library in ("tifffile", "imagecodecs", "PIL"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    cv2.setNumThreads(0)  # callers work on many images at once
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_file(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if (name := unreadable_by_name(os.fspath(path))) and not CERTAIN.match(file.read(HEAD)):
                raise UnreadableImage(cannot_read(name))
            check_size(size=file.seek(0, io.SEEK_END))
            file.seek(0)
            return file.read()
    except OSError as error:
        raise UnreadableImage(error.strerror) from None


def decode(data: bytes, side: int | None = None, ground: Ground = "white") -> Pixels:
    """Pixels [H, W] or [H, W, 3]. A JPEG may come back smaller, but with both sides at least `side`."""
    pixels = decode_plain_png(data)
    return np.asarray(on_ground(decode_image(data, side), ground)) if pixels is None else pixels


def decode_plain_png(data: bytes) -> Pixels | None:
    """Whole 8-bit PNGs with nothing to correct: OpenCV gives Pillow's pixels four times faster if they are tiny."""
    if not (data.startswith(PNG_START) and data.endswith(PNG_END) and len(data) > 32):
        return None
    width, height, depth, kind = struct.unpack_from(">IIBB", data, len(PNG_START))
    if depth != 8 or kind not in (0, 2) or width * height > 512 * 512:
        return None
    bare = data[37:41] == b"IDAT" and int.from_bytes(data[33:37]) == len(data) - 57  # no room for another chunk
    if not bare and any(sign in data for sign in PNG_CORRECTIONS):
        return None
    mode = cv2.IMREAD_COLOR_RGB if kind else cv2.IMREAD_GRAYSCALE
    pixels: Any = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    return pixels


def decode_image(data: bytes, side: int | None = None) -> Image.Image:
    """As `decode`, with its transparency kept: L, LA, RGB or RGBA."""
    if not data:
        raise UnreadableImage("the file is empty")
    try:
        try:
            return as_shown(load_or_mend(data, side))
        except PAST_PILLOWS_LIMIT:
            with our_pixel_limit():
                return as_shown(load_or_mend(data, side))
    except PAST_PILLOWS_LIMIT:
        raise UnreadableImage(TOO_MANY_PIXELS) from None
    except UnreadableImage, MemoryError:
        raise
    except Exception as error:  # decoders raise a dozen kinds for damaged bytes
        if name := unreadable_by_content(data):
            raise UnreadableImage(cannot_read(name)) from None
        unknown = isinstance(error, UnidentifiedImageError)
        raise UnreadableImage("not an image in a known format" if unknown else f"damaged image: {error}") from None


def load_or_mend(data: bytes, side: int | None) -> Image.Image:
    try:
        return load(data, side)
    except (UnreadableImage, MemoryError, *PAST_PILLOWS_LIMIT):
        raise
    except Exception:
        bare, info = mended(data)
        if bare == data:
            raise
    image = load(bare, side)
    image.info |= {key: value for key, value in info.items() if value}
    return image


def load(data: bytes, side: int | None) -> Image.Image:
    if JPEG_XL.match(data):
        from styleprint.images.formats.jpeg_xl import open_jpeg_xl

        return open_jpeg_xl(data, lambda jpeg: load_or_mend(jpeg, side))
    if TIFF.match(data):
        from styleprint.images.formats.tiff import open_tiff

        return open_tiff(data, open_image)
    image = open_image(data)
    check_size(image.width * image.height)
    if side:
        image.draft(None, (side, side))
    image.decodermaxblock = len(data)  # one call into the decoder, so that threads run side by side
    image.load()
    if not data.startswith(JPEG_START) and not image.info.get("icc_profile"):
        image.info["icc_profile"] = coded_profile(data)
    loaded: Image.Image = image
    return loaded


def open_image(data: bytes) -> Any:
    try:
        return Image.open(io.BytesIO(data), formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        if data[4:8] != b"ftyp":
            raise
    from pi_heif import HeifImageFile  # on first use, and not registered with the user's Pillow

    return HeifImageFile(io.BytesIO(data))


def as_shown(image: Image.Image) -> Image.Image:
    """Upright and in sRGB: L, LA, RGB or RGBA."""
    image.load()
    profile, turn = image.info.get("icc_profile"), turn_of(image)
    if image.mode.startswith(("I", "F")):
        image = from_deep_grey(image)
    if turn is not None:
        image = image.transpose(turn)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if not image.has_transparency_data:
        return in_srgb(image if image.mode in (mode, "CMYK") else image.convert(mode), profile)
    image = image.convert(mode + "A")
    if profile:
        image = Image.merge(image.mode, [*in_srgb(image.convert(mode), profile).split(), image.getchannel("A")])
    return image


def from_deep_grey(image: Image.Image) -> Image.Image:
    values, tags = np.asarray(image)[..., None], getattr(image, "tag_v2", {})
    bits = tags.get(BITS_PER_SAMPLE, (16,))[0]
    if image.mode == "I" and bits <= 16 and values.min() >= 0 and values.max() < 2**bits:
        values = values.astype(np.uint16)  # Pillow holds some 16-bit formats in 32 bits
    blank = image.info.get("transparency")
    return from_samples(values, bits=bits, blank=blank, white_is_zero=tags.get(PHOTOMETRIC) == 0)


def encode(pixels: Pixels, kind: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).save(buffer, kind, **options)
    return buffer.getvalue()
