"""How large an image may be."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from styleprint.base.errors import UnreadableImage

MAX_PIXELS = 300_000_000
MAX_BYTES = 2**31
TOO_MANY_PIXELS = f"the image has more than the limit of {MAX_PIXELS:,} pixels"
PAST_PILLOWS_LIMIT = (Image.DecompressionBombError, Image.DecompressionBombWarning)
LIMIT_RAISED = threading.Lock()


def check_size(pixels: int = 0, size: int = 0) -> None:
    if pixels > MAX_PIXELS:
        raise UnreadableImage(TOO_MANY_PIXELS)
    if size > MAX_BYTES:
        raise UnreadableImage(f"the image is larger than the limit of {MAX_BYTES >> 30} GiB")


@contextmanager
def our_pixel_limit() -> Iterator[None]:
    """Pillow's own limit is below a 200-megapixel phone photo. It is the process's, so it is put back."""
    with LIMIT_RAISED:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = theirs
