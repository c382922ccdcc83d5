"""Picking a recipe, an input size and a number of images from a look at the collection and the hardware."""

from typing import NamedTuple

import numpy as np

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.data.stores.store import Store
from styleprint.images.formats.signs import unreadable_by_name
from styleprint.images.listing import ImageFile
from styleprint.images.outline import Outline, outline_of
from styleprint.images.reader import decode

FEWEST_IMAGES = 20
FEWEST_CHARACTERS = 200  # their recipes start from nothing, and the picture recipe from the general model
LOOKED_AT = 192
ENOUGH_PICTURES = 48  # to see that they are not ink
SMALL_SIDE = 40  # ink this small loses nothing at 32 px, however intricate its script
RULED_IN_PRINT = 0.18  # MNIST has 0.13, and type from 0.22


class Choice(NamedTuple):
    recipe: str
    overrides: list[str]
    reason: str


def sample_files(store: Store, count: int) -> list[ImageFile]:
    files = store.sample(count)
    unreadable = [name for file in files if (name := unreadable_by_name(file.path))]
    if (usable := len(files) - len(unreadable)) < FEWEST_IMAGES:
        if unreadable:
            raise UserError(
                f"{store.place} has {usable} images that can be read, and training needs {FEWEST_IMAGES}.\n"
                f"Convert its {unreadable[0]} files to PNG, JPEG or TIFF."
            )
        raise UserError(
            f"{store.place} has {len(files)} images. "
            f"Style is found by comparing many, so training needs {FEWEST_IMAGES}.\n"
            "For fewer, use styleprint embed --model general, or a model trained on a larger collection of their kind."
        )
    return files


def look_at(store: Store, files: list[ImageFile]) -> tuple[int, list[Outline]]:
    """The usual shorter side of the first images that can be read, and their outlines."""
    sides, outlines, paths = [], [], [file.path for file in files[: 2 * LOOKED_AT]]
    read = store.reader(paths)
    for path in paths:
        try:
            pixels = decode(read(path), 320, "visible")
        except UnreadableImage as error:
            failure = f"{path}: {error}"
            continue
        sides.append(min(pixels.shape[:2]))
        outlines.append(outline_of(pixels))
        if len(sides) == LOOKED_AT or (len(sides) == ENOUGH_PICTURES and not is_ink(outlines)):
            break
    if not sides:
        raise UserError(f"the images in {store.place} cannot be read; {failure}")
    return int(np.median(sides)), outlines


def is_ink(outlines: list[Outline]) -> bool:
    return bool(np.mean([one.is_ink for one in outlines]) > 0.7)


def are_letters(outlines: list[Outline]) -> bool:
    """A letter is a short stroke in one piece. An icon has more parts, and a sketch long, fine lines."""
    usual = Outline(*np.median(outlines, axis=0))
    in_parts = np.mean([one.parts > 1 for one in outlines])
    return bool(in_parts < 0.2 and usual.stroke_length < 2.8 and 0.06 < usual.stroke_width < 0.3)


def choose_recipe(store: Store, files: list[ImageFile], gpus: int) -> Choice:
    side, outlines = look_at(store, files)
    characters = is_ink(outlines) and (side <= SMALL_SIDE or are_letters(outlines))
    if characters and len(files) >= FEWEST_CHARACTERS:
        ruled = np.mean([one.ruled for one in outlines])
        evidence = f"{ruled:.0%} of their outlines are level or upright"
        if ruled < RULED_IN_PRINT:
            return Choice("writers", [], f"the images are characters in handwriting, since only {evidence}")
        return Choice("glyphs", [], f"the images are printed characters, since {evidence}")
    size = 224 if gpus and side >= 224 else 128 if side > 96 else 96 if side > 64 else 64
    overrides = ["--image.size", str(size), *(["--content.size", "224"] if size == 224 else [])]
    kind = "line drawings or icons" if is_ink(outlines) else "photos or artwork"
    kind = f"characters, but their own recipes need {FEWEST_CHARACTERS}" if characters else kind
    return Choice("photos", overrides, f"the images are {kind}")
