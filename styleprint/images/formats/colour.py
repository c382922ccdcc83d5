"""Colour profiles: to sRGB, or for grey images to its tone curve."""

import io
import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

SAME = 2  # levels; the many editions of sRGB differ from each other by this much
# PNG, AVIF and HEIC may give ITU-T H.273's numbers for the primaries and the tone curve in place of a profile.
CODE_POINTS = re.compile(rb"\0\0\0\x04cICP(.)(.)|\0\0\0\x13colrnclx\0(.)\0(.)", re.DOTALL)
HEADER = 4096
PRIMARIES = {  # x and y of red, green and blue: sRGB, Rec. 2020, Display P3
    1: (0.64, 0.33, 0.30, 0.60, 0.15, 0.06),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    12: (0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
D65 = (0.3127, 0.3290, 1.0)
LINEAR = 8
SHOWN_AS_SRGB = (1, 2, 6, 13, 14, 15)


def in_srgb(image: Image.Image, profile: object) -> Image.Image:
    """L stays L. RGB and CMYK become RGB."""
    mode = "L" if image.mode == "L" else "RGB"
    if isinstance(profile, bytes) and (transform := to_srgb(profile, image.mode)):
        image = transform.apply(image)
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=32)
def to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that changes no colour, and for a broken one, which viewers pass over too."""
    try:
        source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)  # for threads
    except OSError, ImageCms.PyCMSError:
        return None
    lattice = Image.fromarray((np.indices((16, 16, 16)).reshape(3, 64, 64).T * 17).astype(np.uint8)).convert(mode)
    moved = np.asarray(transform.apply(lattice), np.int16) - np.asarray(lattice.convert("RGB"))
    return transform if np.abs(moved).max() > SAME else None


def coded_profile(data: bytes) -> bytes | None:
    found = CODE_POINTS.search(data, 0, HEADER)
    return profile_of(*(code[0] for code in found.groups() if code)) if found else None


@lru_cache
def profile_of(primaries: int, curve: int) -> bytes | None:
    if primaries not in PRIMARIES or (curve != LINEAR and (primaries == 1 or curve not in SHOWN_AS_SRGB)):
        return None
    from imagecodecs import cms_profile

    light = np.linspace(0, 1, 1024, dtype=np.float32)
    if curve != LINEAR:
        light = np.where(light <= 0.04045, light / 12.92, ((light + 0.055) / 1.055) ** 2.4)
    corners = np.column_stack([np.reshape(PRIMARIES[primaries], (3, 2)), np.ones(3)]).ravel().tolist()
    return bytes(cms_profile("rgb", whitepoint=D65, primaries=corners, transferfunction=light))
