"""The Python API. It needs no torch."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from PIL import Image

from styleprint.base.arrays import Vectors
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.images.decoding import Decoded, chunked, decode_ahead
from styleprint.images.ground import Ground, on_ground
from styleprint.images.listing import describe
from styleprint.images.reader import Pixels, as_shown, read_file
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import DEVICES, Device
from styleprint.runtime.trial import after_trial

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | Pixels
"""A file's path, a PIL image, or a uint8 array [H, W], [H, W, 1], [H, W, 3] (RGB) or [H, W, 4] (RGBA)."""


def pixels_of(image: Image.Image | Pixels, ground: Ground) -> Pixels:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
            raise UserError(f"an array must be uint8 [H, W] or [H, W, 1|3|4], not {image.dtype} {list(image.shape)}")
        if not image.size:
            raise UnreadableImage("the array is empty")
        if image.shape[2:] != (4,):
            return np.ascontiguousarray(image[..., 0] if image.shape[2:] == (1,) else image)
        image = Image.fromarray(image)
    if not isinstance(image, Image.Image):
        raise UserError(f"an image is a path, a PIL image or a uint8 array, not {type(image).__name__}")
    try:
        return np.asarray(on_ground(as_shown(image), ground))
    except OSError as error:
        raise UnreadableImage(f"damaged image: {error}") from None


class StyleModel:
    """An exported model. Open one with `StyleModel.load`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def load(cls, folder: str | os.PathLike[str], device: Device = "auto") -> Self:
        """Open the folder that `styleprint export` wrote. `cuda` raises unless CUDA is really in use."""
        if device not in DEVICES:
            raise UserError(f"the device is one of {', '.join(DEVICES)}, not {device!r}")
        model = Model(Path(folder), device)
        model.style_encoder  # noqa: B018  # open it now, so that a bad folder or device fails here
        return cls(model)

    @property
    def style_dim(self) -> int:
        return self._model.style_dim

    @property
    def device(self) -> str:
        """`cpu` or `cuda`: where the model really runs."""
        return self._model.style_encoder.device

    def embed(self, images: Iterable[ImageLike] | ImageLike) -> Vectors:
        """Style vectors, float32 [n, style_dim], one row for each image; compare them by Euclidean distance.

        One image gives one row. An unreadable image raises `UnreadableImage`, so rows never shift.
        """
        return self._run(images, "style", self.style_dim)

    def embed_content(self, images: Iterable[ImageLike] | ImageLike) -> Vectors:
        """Content vectors of unit length, as `styleprint embed --with-content` stores them."""
        return self._run(images, "content", self._model.content_axes.shape[1])

    def transfer(self, content: ImageLike, style: ImageLike) -> Image.Image:
        """What `content` shows, drawn as `style` looks. If labels are the condition, `content` is a label's value."""
        model = self._model
        if model.vocabulary:
            contents = model.label_contents([str(content)])
        else:
            contents = model.contents(next(self._decoded([content])).images)
        picture = model.decode(self.embed([style]), contents)[0]
        return Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)

    def _fit(self, image: str | list[Pixels]) -> list[Pixels]:
        return self._model.spec.read_pieces(read_file(image)) if isinstance(image, str) else image

    def _run(self, images: Any, name: str, width: int) -> Vectors:
        chunks = after_trial(self._decoded(images), lambda decoded: decoded.images, self._model.encoders([name]))
        vectors = [self._model.stored_vectors(decoded.pieces(), [name])[name] for decoded in chunks if decoded.things]
        return np.concatenate(vectors) if vectors else np.empty((0, width), np.float32)

    def _decoded(self, images: Any) -> Iterator[Decoded[Any]]:
        spec = self._model.spec
        # A PIL image is read here: it is not safe in two threads, and its owner may close it once it is yielded.
        things = (
            os.fspath(image) if isinstance(image, str | os.PathLike) else spec.pieces(pixels_of(image, spec.ground))
            for image in ([images] if is_one_image(images) else images)
        )
        chunks = chunked(things, spec, self._model.style_encoder.rows)
        first = next(chunks, [])
        sizes = [describe(thing, thing).size for thing in first[:16] if isinstance(thing, str)]
        for decoded in decode_ahead(itertools.chain([first], chunks), self._fit, spec, np.mean(sizes or [0]).item()):
            for thing, reason in decoded.failures:
                raise UnreadableImage(f"cannot read {thing}: {reason}")
            yield decoded


def is_one_image(images: object) -> bool:
    """Arrays [H, W] and [H, W, channels] are one; [N, H, W], [N, H, W, channels] and arrays of paths are many."""
    if isinstance(images, np.ndarray):
        return images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4))
    return isinstance(images, str | os.PathLike | Image.Image)
