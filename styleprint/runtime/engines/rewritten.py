"""A CPU's faster engines: a graph with its convolutions by Winograd's method, in bf16 or in int8."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from styleprint.base.arrays import Flags
from styleprint.images.reader import Pixels
from styleprint.runtime.engines import open_vino, winograd
from styleprint.runtime.engines.engine import NoGain, Session, Shapes
from styleprint.runtime.engines.open_vino import CoreByCore, core, library
from styleprint.runtime.engines.quantising import after_relu, quantise, range_model
from styleprint.runtime.engines.trunk import cut_around_trunk, multiplications, ready_for_bf16

REQUEST_PIXELS = 2**14  # a core is fastest while the activations stay in its cache
LEAST_MULTIPLICATIONS = 2e7  # in an image's convolutions; with fewer, the time goes elsewhere
DEEP_LAYERS = 32  # in fewer, the rounding errors of a flat area all go one way, and move the layers' statistics
FLAT = 0.15  # the share of an image's pixels that equal both of their neighbours


def convolutional(path: Path, shapes: Shapes) -> Any:
    """The model for as many images as a core takes at a time, with its kernels as constants."""
    model = core().read_model(path)
    from openvino import passes  # only after `library`

    height, width, _ = shape = shapes["image"]
    model.reshape([rows := max(1, REQUEST_PIXELS // (height * width)), *shape])
    if multiplications(model.get_ops()) < LEAST_MULTIPLICATIONS * rows:
        raise NoGain("the network is too small to gain from it")
    folding = passes.Manager()
    folding.register_pass(passes.ConstantFolding())
    folding.run_passes(model)
    return model


def open_winograd(path: Path, shapes: Shapes) -> Session:
    if not any(map(winograd.gains, (model := convolutional(path, shapes)).get_ops())):
        raise NoGain("the network has no wide 3x3 convolutions")
    winograd.use_winograd(library(), model)
    return CoreByCore([model], ["f32"])


def open_bf16(path: Path, shapes: Shapes) -> Session:
    ready_for_bf16(library(), model := convolutional(path, shapes))
    return CoreByCore(cut_around_trunk(library(), model), ["f32", "bf16", "f32"])


def in_int8(model: Any, sample: Pixels) -> Session:
    """Its ranges are found from the `sample` of images. The rest of the trunk is in bf16, where a CPU has that."""
    rest = "f32" if open_vino.bf16_obstacle() else "bf16"
    if rest == "bf16":
        ready_for_bf16(library(), model)
    stem, trunk, head = cut_around_trunk(library(), model)
    quantise(library(), trunk, CoreByCore([stem, range_model(library(), trunk)], ["f32", rest]).outputs(sample))
    return CoreByCore([stem, trunk, head], ["f32", rest, "f32"])


def are_flat(images: Pixels) -> Flags:
    lines = images[:, ::4]
    same = (lines[:, :, 1:] == lines[:, :, :-1]).all(axis=3)
    flat: Flags = (same[..., 1:] & same[..., :-1]).mean(axis=(1, 2)) > FLAT
    return flat


def by_flatness(for_textured: Session, for_flat: Session, batch: dict[str, Any]) -> Any:
    flat = are_flat(images := batch["image"])
    parts = [run({"image": images[own]}) for run, own in ((for_textured, ~flat), (for_flat, flat)) if own.any()]
    return np.concatenate(parts)[flat.argsort(kind="stable").argsort()]


def open_int8(path: Path, shapes: Shapes, sample: Pixels) -> Session:
    layers = after_relu(model := convolutional(path, shapes))
    if 2 * multiplications(layers) < multiplications(model.get_ops()):
        raise NoGain("it is for networks with ReLUs")
    if len(layers) >= DEEP_LAYERS:
        return in_int8(model, sample)
    if open_vino.bf16_obstacle():
        raise NoGain("on such a CPU, Winograd's method is as fast for a shallow network")
    if 3 * are_flat(sample).sum() > len(sample):
        raise NoGain("many of the images have flat areas")
    return partial(by_flatness, in_int8(model, sample), open_bf16(path, shapes))
