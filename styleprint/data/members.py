"""Which of the members of a tar are images to learn from."""

import io
import re
import sys
from collections.abc import Callable, Iterable
from functools import cached_property

from PIL import Image

from styleprint.images.formats.signs import HEAD, READABLE, UNREADABLE, extension_of, starts_like_image

IMAGE_NAMES = ("img", "image")
ANNOTATION = re.compile(
    r"(?<![a-z])(mask|seg|segm|segmap|segmentation|semantic|semseg|instance|panoptic|label|labelmap|gt|ann|annotation"
    r"|depth|depthmap|disp|disparity|normal|flow|alpha|matte|trimap|edge|canny|saliency|heatmap|pose|thumb|thumbnail)"
    r"s?(?![a-z])",
    re.IGNORECASE,
)
PICTURE = re.compile(r"(?<![a-z])(img|image|rgb|photo|input)s?(?![a-z])", re.IGNORECASE)
MAP_MODES = ("1", "L", "P", "I", "I;16", "F")


def subject_of(key: str) -> str:
    """What 0001, 0001_rgb, 0001_mask and masks/0001 have in common."""
    return " ".join(re.findall(r"[^\W_]+", PICTURE.sub(" ", ANNOTATION.sub(" ", key))))


class Subjects:
    """Tells an annotation that has a key of its own: a key with fewer such words shows its subject."""

    def __init__(self, all_keys: Callable[[], Iterable[str]]) -> None:
        """`all_keys` reads ahead, which waits until a subject is first shown by what may be an annotation."""
        self.fewest: dict[str, int] = {}
        self.all_keys = all_keys
        self.needed_all = False

    @cached_property
    def fewest_anywhere(self) -> dict[str, int]:
        fewest: dict[str, int] = {}
        for key in self.all_keys():
            subject = subject_of(key)
            fewest[subject] = min(len(ANNOTATION.findall(key)), fewest.get(subject, sys.maxsize))
        return fewest

    def pictures(self, subject: str, keys: Iterable[str]) -> list[str]:
        words = {key: len(ANNOTATION.findall(key)) for key in keys}
        if words:
            fewest = min(*words.values(), self.fewest.get(subject, sys.maxsize))
            if fewest and self.fewest_anywhere.get(subject, fewest) < fewest:
                fewest, self.needed_all = self.fewest_anywhere[subject], True
            self.fewest[subject] = fewest
        return [key for key, count in words.items() if count == self.fewest[subject]]


def image_suffixes(parts: dict[str, bytes]) -> list[str]:
    """The suffixes of the members with the best claim to be the image. Equal claims, such as two views, all count."""
    claims = {suffix: claim for suffix, data in parts.items() if (claim := claim_of(suffix, data))}
    best = max(claims.values(), default=None)
    images = [suffix for suffix, claim in claims.items() if claim == best]
    if len(images) < 2:
        return images
    headers = {suffix: header_of(parts[suffix]) for suffix in images}
    photo_sizes = {size for size, is_map in headers.values() if not is_map}
    return [suffix for suffix, (size, is_map) in headers.items() if not (is_map and size in photo_sizes)]


def claim_of(suffix: str, data: bytes) -> tuple[bool, bool] | None:
    """Whether it is named as no annotation is, and whether it seems readable; None if it is no image."""
    extension = extension_of(suffix)
    readable = extension in READABLE or extension in IMAGE_NAMES
    if extension in ("json", "cls", "txt") or not (
        readable or extension in UNREADABLE or starts_like_image(data[:HEAD])
    ):
        return None
    return not ANNOTATION.search(suffix), readable


def header_of(data: bytes) -> tuple[tuple[int, int] | None, bool]:
    """The size, and whether it is stored as masks and depth maps are: one value for each pixel, without loss."""
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "WEBP", "TIFF"])
    except Exception:  # the reader names the fault
        return None, False
    return image.size, image.mode in MAP_MODES and image.format != "JPEG"
