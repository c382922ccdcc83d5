"""Images that a program names or holds, as something that the runner can embed."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from styleprint.api.inputs import Place, each_image, plain_image
from styleprint.base.cache import cache_folder
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.hashing import digest_of
from styleprint.base.ownership import own_record
from styleprint.collection.parts import MANIFEST
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ListSource, Source, open_images
from styleprint.collection.stored import Collection
from styleprint.images.ground import Ground
from styleprint.images.listing import as_text
from styleprint.images.reader import encode
from styleprint.runtime.model import Model


def listed_source(files: Iterable[Any], folder: Path) -> Source:
    """The list is written into `folder`, under a name that comes from what it holds."""
    lines = []
    for file in (one.as_py() if hasattr(one, "as_py") else one for one in each_image(files)):
        if not isinstance(file, str | os.PathLike):
            raise UserError(f"only files can be indexed, not {type(file).__name__}: embed takes images in memory")
        lines.append(os.fsencode(os.path.abspath(file)) + b"\n")
    if not lines:
        raise UserError("the list of images is empty")
    folder.mkdir(parents=True, exist_ok=True)
    (listing := folder / f"{digest_of(b''.join(lines))[:16]}.txt").write_bytes(b"".join(lines))
    return ListSource(listing)


def numbered_source(images: Iterable[Any], folder: Path, ground: Ground) -> tuple[Source, dict[str, str]]:
    """Each image becomes a file in `folder`. With it comes each file's name for the user: its path, or its index."""
    names = {}
    for index, image in enumerate(plain_image(image, ground) for image in images):
        names[str(file := folder / str(index))] = as_text(image) if isinstance(image, str) else str(index)
        if isinstance(image, str):
            file.symlink_to(os.path.abspath(image))
        else:
            file.write_bytes(image if isinstance(image, bytes) else encode(image, "PNG"))
    return listed_source(names.keys(), folder), names


def usual_place(model: Model, source: Source) -> Path:
    with suppress(UserError):
        beside = Collection(model.folder.parent / "embeddings")
        if beside.manifest["model"] == model.identity and beside.root == source.root and not source.list_file:
            return beside.folder
    name = digest_of(os.fsencode(source.list_file or source.root))[:16]
    return cache_folder() / "embeddings" / f"{model.identity}-{name}"


def index_images(model: Model, images: Place | Iterable[Place], out: Path | None, prune: bool) -> Path:
    if isinstance(images, str | os.PathLike):
        source = open_images(Path(images))
    else:
        source = listed_source(images, cache_folder() / "lists")
    folder = out or usual_place(model, source)
    stored = own_record(folder, "embeddings") if (folder / MANIFEST).exists() else {}
    embed_collection(model, source, folder, stored.get("with_content", model.has_content), prune=prune)
    if out is None:
        say(f"The embeddings are in {folder}.")
    return folder
