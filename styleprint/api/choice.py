"""Picking a recipe, an input size and a number of images from a look at the collection and the hardware."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.images.formats.signs import unreadable_by_name
from styleprint.images.listing import ImageFile, ImageFolder, read_listed
from styleprint.images.reader import Pixels, decode
from styleprint.images.spec import ImageSpec

FEWEST_IMAGES = 20
LOOKED_AT = 64
GLYPH_SIDE = 160  # larger ink drawings are pages or sketches, not single characters


class Choice(NamedTuple):
    recipe: str
    overrides: list[str]
    reason: str


def sample_files(folder: Path, count: int) -> list[ImageFile]:
    files = ImageFolder(folder).sample(count)
    unreadable = [name for file in files if (name := unreadable_by_name(file.path))]
    if (usable := len(files) - len(unreadable)) < FEWEST_IMAGES:
        if unreadable:
            raise UserError(
                f"{folder} has {usable} images that can be read, and training needs {FEWEST_IMAGES}.\n"
                f"Convert its {unreadable[0]} files to PNG, JPEG or TIFF."
            )
        raise UserError(
            f"{folder} has {len(files)} images. Style is found by comparing many, so training needs {FEWEST_IMAGES}.\n"
            "For fewer, use styleprint embed --model general, or a model trained on a larger collection of their kind."
        )
    return files


def is_ink(pixels: Pixels) -> bool:
    """Grey, with most pixels at the colour of the ground."""
    small = ImageSpec(size=32, channels=3).fitted(pixels).astype(np.int16)
    return bool(np.ptp(small, axis=2).mean() < 8 and (np.abs(small - np.median(small)) < 24).mean() > 0.5)


def choose_recipe(folder: Path, files: list[ImageFile], gpus: int) -> Choice:
    sides, inks = [], []
    for file in files[: 4 * LOOKED_AT]:
        try:
            pixels = decode(read_listed(str(folder), file), 2 * GLYPH_SIDE, "visible")
        except UnreadableImage as error:
            failure = f"{file.path}: {error}"
            continue
        sides.append(min(pixels.shape[:2]))
        inks.append(is_ink(pixels))
        if len(sides) == LOOKED_AT:
            break
    if not sides:
        raise UserError(f"the images in {folder} cannot be read; {failure}")
    side = int(np.median(sides))
    if np.mean(inks) > 0.8 and side <= GLYPH_SIDE:
        reason = f"the images are {side} px of ink on a plain ground (for handwriting, give --config handwriting)"
        return Choice("glyphs", [], reason)
    size = 224 if gpus and side >= 224 else 128 if side > 64 else 64
    overrides = ["--image.size", str(size), *(["--content.size", "224"] if size == 224 else [])]
    return Choice("photos", overrides, "the images are photos or artwork")
