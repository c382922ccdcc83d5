"""The paper's four kinds of figure, from a model folder and some images."""

from pathlib import Path

import numpy as np

from styleprint.analysis.edits import edited
from styleprint.analysis.gallery import COLUMNS, Embedded, gallery
from styleprint.base.errors import UserError
from styleprint.data.labels.labeller import Labeller
from styleprint.data.stores.opening import open_store
from styleprint.data.stores.sampling import read_sample
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

SAMPLE_PIXELS = 2**24  # 16,384 images at 32 px, 334 at 224 px


def embed_sample(model: Model, folder: Path, labeller: Labeller) -> Embedded:
    store = open_store(folder)
    files, images = read_sample(store, model.spec, max(SAMPLE_PIXELS // model.spec.size**2, 256))
    if len(images) < 2:
        raise UserError(f"the figures need at least 2 readable images, and {folder} has {len(images)}")
    if not model.vocabulary:
        return Embedded(images, model.styles(images), model.contents(images))
    labels = store.labelled([file.path for file in files], labeller, sample=True)
    values = [row.get(model.vocabulary.label, row.get("folder")) for row in labels]
    return Embedded(images, model.styles(images), model.label_contents(values))


def draw_figures(model: Model, sample: Embedded) -> dict[str, Pixels]:
    originals = sample.images[:COLUMNS]
    edits, columns = edited(originals), np.arange(len(originals))
    views = edits[columns % len(edits), columns]
    contents = sample.contents[:COLUMNS] if model.vocabulary else model.contents(views)
    return gallery(model.decode, sample, originals, Embedded(views, model.styles(views), contents))
