"""Whether stored rows were made from the bytes that their files hold now."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.collection.parts import as_vectors, read_part
from styleprint.images.decoding import chunked, decode_ahead
from styleprint.runtime.model import Model

SAME_IMAGE = 0.15  # of the collection's spread: more than a decoder or fp16 moves a vector, less than a neighbour's gap
SPREAD_ROWS = 1000


def tolerance(parts: list[Path]) -> float:
    """How far apart two vectors of one image may be."""
    sample: list[Vectors] = []
    for part in parts:
        if sum(map(len, sample)) < SPREAD_ROWS:
            sample.append(as_vectors(read_part(part, ["style"])["style"]))
    return max(SAME_IMAGE * float(np.concatenate(sample).var(axis=0).sum() ** 0.5), 1e-4)


def giving_their_vectors(
    styles: dict[str, Vectors], read: Callable[[str], bytes], model: Model, within: float
) -> set[str]:
    """The paths whose images give the stored vectors. It is the only proof that a row without a digest has."""
    proven = set()
    for paths, images, *_ in decode_ahead(chunked(styles, model.spec), lambda p: model.spec.read(read(p)), model.spec):
        if paths:
            moved = np.linalg.norm(model.styles(images) - np.stack([styles[path] for path in paths]), axis=1)
            proven |= {path for path, distance in zip(paths, moved, strict=True) if distance <= within}
    return proven
