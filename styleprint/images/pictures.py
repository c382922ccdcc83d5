"""Image files that a user names, in and out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from styleprint.base.atomic import replacing, sole_writer
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.images.own import marked
from styleprint.images.reader import Pixels, read_file
from styleprint.images.spec import ImageSpec


def read_pictures(files: Sequence[str | Path], spec: ImageSpec) -> Pixels:
    return np.stack([pieces[0] for pieces in read_pieces(files, spec)])


def read_pieces(files: Sequence[str | Path], spec: ImageSpec) -> list[list[Pixels]]:
    images = []
    for file in files:
        try:
            images.append(spec.read_pieces(read_file(file)))
        except UnreadableImage as error:
            raise UnreadableImage(f"cannot read {file}: {error}") from None
    return images


def refuse_existing(out: Path, overwrite: bool) -> None:
    if out.exists() and not (overwrite and out.is_file()):
        raise UserError(f"{out} exists already: choose another name, or add --overwrite")


def write_picture(out: Path, picture: Pixels) -> None:
    kind = Image.registered_extensions().get(out.suffix.lower())
    if kind not in ("PNG", "JPEG", "WEBP"):
        raise UserError(f"{out} must end in .png, .jpg or .webp")
    with sole_writer(out), replacing(out) as temporary:
        temporary.write_bytes(marked(picture, kind))
