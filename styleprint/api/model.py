"""The Python API. It needs no torch."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL import Image

from styleprint.api.inputs import ImageLike, Images, Place, each_image, plain_image, users_mistakes
from styleprint.base.arrays import Vectors
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.ownership import place_now
from styleprint.images.decoding import Decoded, chunked, decode_ahead
from styleprint.images.listing import describe
from styleprint.images.reader import Pixels, read_file
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import DEVICES, Device
from styleprint.runtime.trial import after_trial

if TYPE_CHECKING:  # so annotations quote it, or `inspect.signature` would fail
    from styleprint.api.collection import Collection


class StyleModel:
    """An exported model. Open one with `StyleModel.load`."""

    def __init__(self, model: Model) -> None:
        self._opened, self._home = model, model.folder.absolute()

    @property
    def _model(self) -> Model:
        """It opens its graphs as it needs them, so it must follow its folder if the run is steered meanwhile."""
        if (place := place_now(self._home, self._opened.identity)) != self._opened.folder.absolute():
            self._opened = Model(place, self._opened.requested_device)
        return self._opened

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

    def embed(self, images: Images) -> Vectors:
        """Style vectors, float32 [n, style_dim], one row for each image; compare them by Euclidean distance.

        One image gives one row. An unreadable image raises `UnreadableImage`, so rows never shift.
        """
        return self._run(images, "style", self.style_dim)

    def embed_content(self, images: Images) -> Vectors:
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

    def index(self, images: Place | Iterable[Place], out: Place | None = None, prune: bool = False) -> "Collection":  # noqa: UP037
        """Embed a folder, a zip, Parquet files or a list of files, as `styleprint embed` does, and open the result.

        With the same `out`, it embeds only what is new or changed. With none, a run's own images go to the run's
        embeddings, and any other folder, file or list gets a place of its own in the user's cache.
        """
        from styleprint.api.collection import Collection  # `embed` alone starts faster without Arrow
        from styleprint.api.indexing import index_images

        with users_mistakes():
            return Collection.load(index_images(self._model, images, None if out is None else Path(out), prune))

    def _fit(self, thing: tuple[int, str | bytes | list[Pixels]]) -> list[Pixels]:
        if isinstance(image := thing[1], list):
            return image
        return self._model.spec.read_pieces(read_file(image) if isinstance(image, str) else image)

    def _run(self, images: Any, name: str, width: int) -> Vectors:
        chunks = after_trial(self._decoded(images), lambda decoded: decoded.images, self._model.encoders([name]))
        vectors = [self._model.stored_vectors(decoded.pieces(), [name])[name] for decoded in chunks if decoded.things]
        return np.concatenate(vectors) if vectors else np.empty((0, width), np.float32)

    def _decoded(self, images: Any) -> Iterator[Decoded[Any]]:
        spec = self._model.spec
        plain = (plain_image(image, spec.ground) for image in each_image(images))
        things = enumerate(spec.pieces(image) if isinstance(image, np.ndarray) else image for image in plain)
        chunks = chunked(things, spec, self._model.style_encoder.rows, lambda thing: len(thing[1]))
        first = next(chunks, [])
        files = [thing for _, thing in first[:16] if not isinstance(thing, list)]
        sizes = [describe(file, file).size if isinstance(file, str) else len(file) for file in files]
        for decoded in decode_ahead(itertools.chain([first], chunks), self._fit, spec, np.mean(sizes or [0]).item()):
            for (place, thing), reason in decoded.failures:
                name = thing if isinstance(thing, str) else f"the image at index {place}"
                raise UnreadableImage(f"cannot read {name}: {reason}")
            yield decoded
