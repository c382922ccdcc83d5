"""Trying every way of embedding that this machine has, against the plain one."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from styleprint.base.errors import one_line
from styleprint.images.reader import Pixels, encode
from styleprint.runtime.device_jpegs import DeviceJpegs, dali_obstacle, for_the_device
from styleprint.runtime.engines import rewritten, table
from styleprint.runtime.engines.engine import Engine, NoGain, Place, Unusable
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.general.folder import write_folder
from styleprint.runtime.general.weights import VGG_SHAPES, general_fusion
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import Graph, proven_on
from styleprint.runtime.trial import TRIAL_IMAGES, trial

TIMED_SECONDS = 0.5


class Checked(NamedTuple):
    name: str
    available: bool
    agrees: bool | None  # with the plain path
    images_per_second: float | None
    reason: str | None  # why it is not available, or does not agree
    used: bool = False  # by default


def checked(name: str, obstacle: str | None, attempt: Callable[[], float]) -> Checked:
    """`attempt` gives a speed, or raises."""
    if obstacle:
        return Checked(name, False, None, None, obstacle.rstrip("."))
    try:
        return Checked(name, True, True, round(attempt(), 1), None)
    except NoGain as error:
        return Checked(name, False, None, None, str(error))
    except Exception as error:  # the libraries' errors have no base class of their own
        return Checked(name, True, False, None, str(error) if isinstance(error, Unusable) else one_line(error))


def images_per_second(work: Callable[[], object], images: int) -> float:
    work()
    began, rounds = time.perf_counter(), 0
    while not rounds or time.perf_counter() - began < TIMED_SECONDS:
        work()
        rounds += 1
    return rounds * images / (time.perf_counter() - began)


def made_up_pictures(count: int, side: int) -> Pixels:
    """Clouds, each with its own amounts of coarse and fine detail."""
    draws, pictures = np.random.default_rng(0), np.zeros((count, side, side, 3))
    for picture in pictures:
        for cells in (2, 8, 32, 96):
            layer = draws.normal(size=(cells, cells, 3)) * draws.uniform(0.3, 1, 3) * draws.uniform(0, 40)
            picture += cv2.resize(layer, (side, side), interpolation=cv2.INTER_CUBIC)
    return (pictures + 128).clip(0, 255).astype(np.uint8)


def made_up_model(folder: Path) -> Model:
    """The general model with random kernels in the place of VGG's, so that nothing is downloaded."""
    draws = np.random.default_rng(0)
    kernels = [draws.normal(size=shape) * (2 / np.prod(shape[1:] or 1000)) ** 0.5 for shape in VGG_SHAPES.values()]
    write_folder(folder, [*(tensor.astype(np.float32) for tensor in kernels), *general_fusion().values()])
    return Model(folder, "cpu")


def engine_speed(engine: Engine, plain: Graph, images: Pixels) -> float:
    if engine.calibrated:  # whether it gains, and passes the bar, depends on each job's network and images
        whole = engine._replace(open=lambda *graph: rewritten.in_int8(rewritten.convolutional(*graph), images[:8]))
        graph = proven_on(whole, plain, images[8:16])
    else:
        graph = proven_on(engine, plain) if engine.exact else trial(plain, engine, images, {}).graph
    batch = np.resize(images, (graph.rows if engine.padded else 4 * plain.rows, *images.shape[1:]))
    return images_per_second(partial(graph, image=batch), len(batch))


def decoding_speed(model: Model, device: DeviceJpegs) -> float:
    files = [encode(picture, "JPEG", quality=90) for picture in made_up_pictures(2 * TRIAL_IMAGES, 360)]
    jpegs = [jpeg for file in files if (jpeg := for_the_device(file, model.spec))]
    both = np.stack(list(map(model.spec.read, files))), np.stack(device.read(jpegs))
    if not (measured := fidelity(*(model.style_encoder(image=images) for images in both))).passed:
        raise Unusable(str(measured))
    return images_per_second(partial(device.read, jpegs), len(files))


def check_embedding() -> Iterator[Checked]:
    with tempfile.TemporaryDirectory() as folder:
        model = made_up_model(Path(folder))
        plain, images = model.style_encoder, made_up_pictures(TRIAL_IMAGES, model.spec.size)
        paths = {
            engine: checked(
                f"embedding: {engine.name}", engine.obstacle(), partial(engine_speed, engine, plain, images)
            )
            for engine in table.ENGINES
        }
        device: Place = "cuda" if all(paths[engine].agrees for engine in table.engines_for("cuda", True)) else "cpu"
        best_first = [*table.engines_for(device, exact=False), *table.engines_for(device, exact=True)]
        used = next((engine for engine in best_first if paths[engine].agrees and not engine.calibrated), None)
        yield from (path._replace(used=engine is used) for engine, path in paths.items())
        decoding = partial(decoding_speed, model, DeviceJpegs(model.spec, "cuda"))
        yield checked("embedding: --gpu-decode", table.CUDA.obstacle() or dali_obstacle(), decoding)
