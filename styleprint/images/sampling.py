"""A random sample of a folder's images, decoded."""

from pathlib import Path

import numpy as np

from styleprint.base.errors import UserError
from styleprint.images.decoding import chunked, decode_ahead
from styleprint.images.listing import ImageFile, ImageFolder, read_listed
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec


def read_sample(folder: Path, spec: ImageSpec, count: int) -> tuple[list[ImageFile], Pixels]:
    """At most `count` files and their images; unreadable ones are left out."""
    files = ImageFolder(folder).sample(count)
    parts = list(decode_ahead(chunked(files, spec), lambda file: spec.read(read_listed(str(folder), file)), spec))
    read = [file for part in parts for file in part.things]
    if not read:
        file, reason = parts[0].failures[0]
        raise UserError(f"the images in {folder} cannot be read; {file.path}: {reason}")
    return read, np.concatenate([part.images for part in parts])
