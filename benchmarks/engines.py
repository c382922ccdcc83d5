"""How far each faster way of embedding that this machine has moves the vectors of 1,000 photos."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np

from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.embed_speed import Embedding
from styleprint.base.arrays import Vectors
from styleprint.runtime.device_jpegs import DeviceJpegs, dali_obstacle, for_the_device
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.model import Model
from styleprint.runtime.trial import OnTrial

RESNET50 = Embedding("paper/imagenette", "imagenet", 1000, pretrained=True)
CHUNK = 32


def faster_vectors(model: Model, files: list[bytes], images: np.ndarray) -> Iterator[tuple[str, Vectors]]:
    """Of the ways that a job would keep to its end."""
    exact = model.style_encoder
    for engine in OnTrial(exact).candidates:
        encoder = OnTrial(exact)
        encoder.candidates = [engine]
        encoder.offer(images)
        if encoder.fast:
            vectors = np.concatenate([encoder(np.stack(chunk)) for chunk in batched(images, CHUNK, strict=False)])
            yield from [(engine.name, vectors)] if encoder.fast else []
    if exact.device == "cuda" and not dali_obstacle():
        jpegs = {row: jpeg for row, data in enumerate(files) if (jpeg := for_the_device(data, model.spec))}
        decoded = images.copy()
        decoded[list(jpegs)] = DeviceJpegs(model.spec, "cuda").read(list(jpegs.values()))
        yield "--gpu-decode", exact(image=decoded)


def lines(space: Workspace, name: str) -> Iterator[list[str]]:
    model = Model(Path(name) if name == "general" else RESNET50.run(space) / "model")
    files = [file.read_bytes() for file in sorted(RESNET50.images(space).glob("*/*"), key=lambda file: file.name[::-1])]
    images = np.stack(list(map(model.spec.read, files)))
    expected = model.style_encoder(image=images)
    for way, vectors in faster_vectors(model, files, images):
        measured = fidelity(expected, vectors)
        yield [name, way, f"{measured.movement:.3f}", f"{measured.agreement:.3f}"]


if __name__ == "__main__":
    workspace = Workspace(__doc__, "general", "resnet50")
    header = ["model", "way", "movement", "agreement"]
    print_table(header, (line for name in workspace.names for line in lines(workspace, name)))
