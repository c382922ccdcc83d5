"""The form in which a shard holds an image."""

from styleprint.images.reader import PNG_START, decode, encode
from styleprint.images.spec import resize


def stored_form(data: bytes, max_side: int) -> tuple[str, bytes]:
    """The extension and bytes to store. JPEGs and PNGs that are small enough are kept byte for byte."""
    pixels = decode(data, max_side + 1)
    height, width = pixels.shape[:2]
    jpeg = data.startswith(b"\xff\xd8")
    scale = max_side / min(height, width)
    if scale >= 1 and (jpeg or data.startswith(PNG_START)):
        return "jpg" if jpeg else "png", data
    if scale < 1:
        pixels = resize(pixels, round(width * scale), round(height * scale))
    if jpeg:
        return "jpg", encode(pixels, "JPEG", quality=97, subsampling=0)
    return "png", encode(pixels, compress_level=1)
