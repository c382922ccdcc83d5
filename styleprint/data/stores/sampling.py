"""A random sample of a store's images, decoded."""

import numpy as np

from styleprint.base.errors import UserError
from styleprint.data.stores.store import Store
from styleprint.images.decoding import chunked, decode_ahead
from styleprint.images.listing import ImageFile
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec


def read_sample(store: Store, spec: ImageSpec, count: int) -> tuple[list[ImageFile], Pixels]:
    """At most `count` files and their images; unreadable ones are left out."""
    files = store.sample(count)
    load = store.reader([file.path for file in files])
    parts = list(decode_ahead(chunked(files, spec), lambda file: spec.read(load(file.path)), spec))
    read = [file for part in parts for file in part.things]
    if not read:
        file, reason = parts[0].failures[0]
        raise UserError(f"the images in {store.place} cannot be read; {file.path}: {reason}")
    return read, np.concatenate([part.images for part in parts])
