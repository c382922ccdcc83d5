"""Refusing a collection that has no styles to tell apart."""

from collections import Counter

import numpy as np

from styleprint.base.errors import UserError
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec

CHECKED = 256  # images
NEARLY_ALL = 0.9
FEW = 3  # different pictures
NOISE = 6  # levels by which saving again, or a scanner, changes a pixel


def refuse_uniform(images: Pixels, spec: ImageSpec) -> None:
    """`images` [N, size, size, channels] is a random sample, as the model sees it."""
    typical = np.median(images, axis=0)
    alike = sum(np.abs(image - typical).max() <= NOISE for image in images)
    copies = sum(count for _, count in Counter(image.tobytes() for image in images).most_common(FEW))
    count = max(alike, copies)
    if count < NEARLY_ALL * len(images):
        return
    blank = (np.ptp(images, axis=(1, 2)).max(axis=1) <= 2 * NOISE).mean() > 0.5
    cause = "blank" if blank else "identical" if alike >= NEARLY_ALL * len(images) else f"identical to one of {FEW}"
    cropped = ", or --image.fit pad if they differ only near their ends" if spec.fit == "crop" else ""
    raise UserError(
        f"{count} of {len(images)} training images checked are {cause} at {spec.size} px: there is no style to learn.\n"
        f"Take those out, and give images that differ{cropped}."
    )
