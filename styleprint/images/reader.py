"""The one image reader: bytes to the upright 8-bit pixels that a viewer shows."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from styleprint.base.errors import UnreadableImage

Pixels: TypeAlias = NDArray[np.uint8]

MAX_PIXELS = 300_000_000
MAX_BYTES = 2**31
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "PPM", "TIFF", "AVIF", "JPEG2000")
PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PNG_END = b"IEND\xaeB`\x82"
BITS_PER_SAMPLE = 258  # the TIFF tag
LIMIT_RAISED = threading.Lock()


def tune_decoders() -> None:
    """For a process that is styleprint's own: these settings hold for all of it."""
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # about odd EXIF
    cv2.setNumThreads(0)  # callers work on many images at once
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_file(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if file.seek(0, io.SEEK_END) > MAX_BYTES:
                raise UnreadableImage(f"the file is larger than the limit of {MAX_BYTES >> 30} GiB")
            file.seek(0)
            return file.read()
    except OSError as error:
        raise UnreadableImage(error.strerror) from None


def decode(data: bytes, side: int | None = None) -> Pixels:
    """Pixels [H, W] or [H, W, 3]. A JPEG may come back smaller, but with both sides at least `side`."""
    if not data:
        raise UnreadableImage("the file is empty")
    if (pixels := decode_plain_png(data)) is not None:
        return pixels
    try:
        try:
            return decode_any(data, side)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            with our_pixel_limit():
                return decode_any(data, side)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise UnreadableImage(f"the image has more than the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadableImage("not an image in a known format") from None
    except MemoryError:
        raise
    except Exception as error:  # decoders raise a dozen kinds for damaged bytes
        raise UnreadableImage(f"damaged image: {error}") from None


@contextmanager
def our_pixel_limit() -> Iterator[None]:
    """Pillow's own limit is below a 200-megapixel phone photo. It is the process's, so it is put back."""
    with LIMIT_RAISED:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def decode_any(data: bytes, side: int | None) -> Pixels:
    image = open_image(data)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if side:
        image.draft(None, (side, side))
    image.decodermaxblock = len(data)  # one call into the decoder, so that threads run side by side
    return as_shown(image)


def decode_plain_png(data: bytes) -> Pixels | None:
    """Whole 8-bit PNGs with nothing to correct: OpenCV gives Pillow's pixels four times faster if they are tiny."""
    if not (data.startswith(PNG_START) and data.endswith(PNG_END) and len(data) > 32):
        return None
    width, height, depth, kind = struct.unpack_from(">IIBB", data, len(PNG_START))
    if depth != 8 or kind not in (0, 2) or width * height > 512 * 512:
        return None
    if b"tRNS" in data or b"iCCP" in data or b"eXIf" in data or b"acTL" in data or b"XML:" in data:
        return None
    mode = cv2.IMREAD_COLOR_RGB if kind else cv2.IMREAD_GRAYSCALE
    pixels: Any = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    return pixels


def open_image(data: bytes) -> Any:
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if data[4:8] != b"ftyp":
            raise
    from pi_heif import HeifImageFile  # on first use, and not registered with the user's Pillow

    return HeifImageFile(io.BytesIO(data))


def as_shown(image: Image.Image) -> Pixels:
    """Upright, in sRGB or grey, with transparency over white."""
    image.load()
    profile = image.info.get("icc_profile")
    bits = getattr(image, "tag_v2", {}).get(BITS_PER_SAMPLE, (16,))[0]
    with suppress(SyntaxError, struct.error):  # a viewer passes over a malformed EXIF block
        if image.getexif().get(Image.ExifTags.Base.Orientation, 1) != 1:
            image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = to_eight_bits(image, bits)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    alpha = None
    if image.has_transparency_data:
        image = image.convert(mode + "A")
        alpha = image.getchannel("A")
    if image.mode not in (mode, "CMYK"):
        image = image.convert(mode)
    if profile and mode == "RGB" and (transform := to_srgb(profile, image.mode)):
        image = transform.apply(image)
    if image.mode != mode:
        image = image.convert(mode)
    if alpha:
        image = Image.composite(image, Image.new(mode, image.size, "white"), alpha)
    return np.asarray(image)


def to_eight_bits(image: Image.Image, bits: int) -> Image.Image:
    """Scale deep grey by its depth. Floats outside 0..1 and 32-bit integers have none, so their range is used."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    low, high = 0.0, 1.0 if image.mode == "F" else 2.0**bits - 1
    if values.min() < low or values.max() > high or high > 2**16:
        low, high = float(values.min()), float(values.max())
    grey = ((values - low) * (255 / ((high - low) or 1))).round().astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


@lru_cache(maxsize=32)
def to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a broken profile, which viewers pass over too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in (source.profile.profile_description or ""):
            return None
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)  # for threads
    except (OSError, ImageCms.PyCMSError):
        return None


def encode(pixels: Pixels, kind: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).save(buffer, kind, **options)
    return buffer.getvalue()
