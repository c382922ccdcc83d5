"""A small collection with plain looks, which the general model tells apart without training."""

import numpy as np
from PIL import Image

from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.runtime.general.folder import GENERAL
from styleprint.runtime.model import Model
from tests.support import encoded, write

LOOKS = {"warm": ((1.2, 0.9, 0.5), 0), "cool": ((0.5, 0.9, 1.2), 0), "grainy": ((0.9, 0.9, 0.9), 25)}  # gains, noise


def tinted(look, shape, number, side=96):
    draws, (gains, grain) = np.random.default_rng(number), LOOKS[look]
    y, x = np.abs(np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j] - draws.uniform(-0.2, 0.2, (2, 1, 1)))
    inside = (np.hypot(x, y) if shape == "disc" else np.maximum(x, y)) < draws.uniform(0.45, 0.6)
    grey = np.where(inside, draws.uniform(70, 90), draws.uniform(150, 180)) + 20 * x
    return Image.fromarray(np.uint8((grey[..., None] * gains + draws.normal(0, grain, (side, side, 1))).clip(0, 255)))


def draw_tinted(folder, counts):
    """{look}/{shape}/{number}.png, with discs and squares in turn."""
    for look, count in counts.items():
        for number in range(count):
            shape = ("disc", "square")[number % 2]
            write(folder / look / shape / f"{number:03d}.png", encoded(tinted(look, shape, number)))
    return folder


def embed_plainly(images, folder):
    embed_collection(Model(GENERAL, "cpu"), FolderSource(images), folder / "embeddings")
    return folder / "embeddings"
