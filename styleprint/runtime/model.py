"""A model folder: its graphs, run on arrays of any length."""

from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from styleprint.base.arrays import Indices, Vectors, unit
from styleprint.base.errors import UserError
from styleprint.base.ownership import MODEL_RECORD, own_record
from styleprint.data.labels.vocabulary import Vocabulary
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec
from styleprint.images.words import Pieces, pooled
from styleprint.runtime.engines.table import HALF
from styleprint.runtime.general.folder import GENERAL, general_folder
from styleprint.runtime.sessions import Device, Graph, open_graph
from styleprint.runtime.trial import OnTrial

DEFAULT_MODEL = Path("runs/default/model")
HALF_ENCODER = f"style_encoder{HALF}"
CONTENT_AXES = "content_axes.npy"


class Model:
    def __init__(self, folder: Path, device: Device = "auto") -> None:
        self.name = folder  # for messages
        if folder == GENERAL and not (folder / MODEL_RECORD).exists():
            folder = general_folder()
        if (folder / "model" / MODEL_RECORD).exists() and not (folder / MODEL_RECORD).exists():
            raise UserError(f"there is no model in {folder}. Did you mean {folder / 'model'}?")
        if not (folder / MODEL_RECORD).exists():
            raise UserError(
                f"there is no model in {folder}. For pictures, --model general needs no training.\n"
                "styleprint --images DIR trains one for your own, and styleprint export writes that of a finished run."
            )
        self.folder, self.requested_device = folder, device
        self.record = own_record(folder, "model")
        self.spec = ImageSpec(**self.record["image"])
        self.identity: str = self.record["identity"]
        self.style_dim: int = self.record["style_dim"]
        # If labels are the condition, there is no content encoder.
        label = self.record["condition_label"]
        self.vocabulary = Vocabulary(label["label"], label["values"]) if label else None
        self.has_content = bool(self.record["content_dim"]) and not label

    def graph(self, name: str, **shapes: tuple[int, ...]) -> Graph:
        graph = open_graph(self.folder / f"{name}.onnx", self.requested_device, shapes, self.spec.size**2)
        if graph.device == "cpu":  # CUDA, if it failed, is not tried again
            self.requested_device = "cpu"
        return graph

    @cached_property
    def style_encoder(self) -> Graph:
        return self.graph("style_encoder", image=self.spec.shape)

    @cached_property
    def fastest_style_encoder(self) -> OnTrial:
        return OnTrial(self.style_encoder)

    @cached_property
    def fastest_content_encoder(self) -> OnTrial:
        return OnTrial(self.content_encoder)

    @cached_property
    def content_encoder(self) -> Graph:
        if self.vocabulary:
            raise UserError(f"{self.folder} is conditioned on labels, so it has no content vectors for images")
        if not self.has_content:
            raise UserError(
                f"{self.name} has no content vectors. Train a model that has, with styleprint --images DIR."
            )
        return self.graph("content_encoder", image=self.spec.shape)

    @cached_property
    def decoder(self) -> Graph:
        if not self.record["content_dim"]:
            raise UserError(f"{self.name} has no decoder. Train a model that has, with styleprint --images DIR.")
        return self.graph("decoder", style=(self.style_dim,), content=(self.record["content_dim"],))

    @cached_property
    def content_axes(self) -> Vectors:
        self.content_encoder  # noqa: B018  # a model without one says so
        axes: Vectors = np.load(self.folder / CONTENT_AXES)
        return axes

    def encoders(self, names: Iterable[str]) -> list[OnTrial]:
        """Those of `style` and `content`."""
        return [self.fastest_style_encoder if name == "style" else self.fastest_content_encoder for name in names]

    def styles(self, images: Pixels) -> Vectors:
        return self.fastest_style_encoder(images)

    def contents(self, images: Pixels) -> Vectors:
        """z_SI, as the decoder takes it."""
        return self.fastest_content_encoder(images)

    def short_contents(self, contents: Vectors) -> Vectors:
        """z_SI as embeddings store it: centred, in at most 128 dimensions, and of unit length."""
        return unit(contents @ self.content_axes[:-1] + self.content_axes[-1])

    def stored_vectors(self, pieces: Pieces, names: Container[str]) -> dict[str, Vectors]:
        """The `style` and the `content` of images, from their pieces, as embeddings hold them."""
        graphs = {"style": self.styles, "content": lambda images: self.short_contents(self.contents(images))}
        return {name: pooled(graph, pieces) for name, graph in graphs.items() if name in names}

    def one_hot(self, codes: Indices) -> Vectors:
        return (codes[:, None] == np.arange(self.record["content_dim"])).astype(np.float32)

    def label_contents(self, values: list[str | None]) -> Vectors:
        """z_SI from values of the label that is the condition."""
        assert self.vocabulary is not None
        label, known = self.vocabulary.label, ", ".join(self.vocabulary.values[:8])
        for value in values:
            if value not in self.vocabulary.code_of:
                raise UserError(f"this model takes content from the label {label} ({known}, ...), not from {value}")
        return self.one_hot(self.vocabulary.codes([{label: str(value)} for value in values]))

    def decode(self, styles: Vectors, contents: Vectors) -> Pixels:
        images: Pixels = self.decoder(style=styles, content=contents)
        return images
