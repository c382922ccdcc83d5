"""Decoding and resizing plain JPEGs on the GPU, with NVIDIA DALI. All other files go to the ordinary reader."""

import io
import threading
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import batched
from queue import LifoQueue
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from styleprint.base.arrays import Vectors
from styleprint.base.console import say
from styleprint.base.errors import UserError, one_line
from styleprint.images.formats.colour import to_srgb
from styleprint.images.formats.orientation import turn_of
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec
from styleprint.runtime.engines.engine import Place, Unusable
from styleprint.runtime.engines.nvidia import own_card
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.model import Model
from styleprint.runtime.trial import TRIAL_IMAGES, name_of

MAX_PIXELS = 2**24  # a whole batch is held on the device at full size
MAX_BYTES = 2**22  # and a chunk's files in memory
BATCH = 64
PIPELINES = 4
HOST_THREADS = 4
HALVINGS = 2
MOST_FAILURES = 3  # batches in a row. One bad file fails its batch, so one failure says nothing of the device.


def plain_size(data: bytes) -> tuple[int, int] | None:
    """The height and width of a JPEG that is whole, upright and in sRGB. The device decoder checks none of that."""
    if not (data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")):
        return None
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
    except Exception:  # the ordinary reader names the fault
        return None
    profile = image.info.get("icc_profile")
    plain = image.mode in ("RGB", "L") and not (profile and to_srgb(profile, image.mode))
    small = image.width * image.height <= MAX_PIXELS
    return (image.height, image.width) if turn_of(image) is None and plain and small else None


class Jpeg(NamedTuple):
    data: bytes
    place: list[list[float]]  # as `placement` gives it


def for_the_device(data: bytes, spec: ImageSpec) -> Jpeg | None:
    """None for a file that the ordinary reader must take."""
    size = plain_size(data) if len(data) < MAX_BYTES else None
    return Jpeg(data, placement(spec, size).tolist()) if size and min(size) >= spec.size else None


def placement(spec: ImageSpec, size: tuple[int, int]) -> Vectors:
    """[3, 2]: the corners of the part of an image that is kept, and the size that it is given."""
    whole = np.array(size)
    kept = np.full(2, whole.min()) if spec.fit == "crop" else whole
    wanted = np.maximum(1, (whole * spec.size / whole.max()).round()) if spec.fit == "pad" else np.full(2, spec.size)
    return np.array([(whole - kept) // 2, (whole - kept) // 2 + kept, wanted], np.float32)


def dali_obstacle() -> str | None:
    return None if find_spec("nvidia") and find_spec("nvidia.dali") else "it needs pip install 'styleprint[gpu-decode]'"


class DeviceJpegs:
    """`cpu` runs the same pipeline on DALI's CPU operators, which is how it is tested without a GPU."""

    def __init__(self, spec: ImageSpec, device: Place) -> None:
        self.spec, self.on_gpu = spec, device == "cuda"
        self.pipelines: LifoQueue[Any] = LifoQueue()  # each is built when it is first needed
        for _ in range(PIPELINES):
            self.pipelines.put(None)

    def build(self) -> Any:
        from nvidia.dali import Pipeline, fn, types

        pipeline = Pipeline(BATCH, HOST_THREADS, own_card() if self.on_gpu else None, prefetch_queue_depth=1)
        with pipeline:
            jpegs = fn.external_source(name="jpegs", dtype=types.UINT8)
            places = fn.external_source(name="places", dtype=types.FLOAT)
            backend = "mixed" if self.on_gpu else "cpu"
            images = fn.decoders.image(jpegs, device=backend, output_type=types.RGB, jpeg_fancy_upsampling=True)
            # DALI cannot average by area, as the ordinary reader does. A finer grid that is halved comes near it.
            window = {"roi_start": places[0], "roi_end": places[1]}
            images = fn.resize(images, size=places[2] * 2**HALVINGS, **window)
            for left in reversed(range(HALVINGS)):
                images = fn.resize(images, size=places[2] * 2**left, antialias=False)
            pipeline.set_outputs(images)
        pipeline.build()
        return pipeline

    def resized(self, jpegs: Sequence[Jpeg]) -> list[Pixels]:
        files, places = zip(*jpegs, strict=True)
        pipeline, sound = self.pipelines.get(), None  # one that fails is of no more use
        try:
            pipeline = pipeline or self.build()
            (batch,) = pipeline.run(
                jpegs=[np.frombuffer(file, np.uint8) for file in files], places=np.array(places, np.float32)
            )
            images, sound = [np.array(image) for image in batch.as_cpu()], pipeline
        finally:
            self.pipelines.put(sound)
        return images

    def read(self, jpegs: Sequence[Jpeg]) -> list[Pixels]:
        batches = batched(jpegs, BATCH, strict=False)
        return [self.spec.fitted(image) for batch in batches for image in self.resized(batch)]


class JpegsOnTrial:
    """It gives the device's images only once their vectors have been near those of the ordinary reader's."""

    def __init__(self, device: DeviceJpegs, encode: Callable[[Pixels], Vectors]) -> None:
        self.device, self.encode = device, encode
        self.pairs: dict[str, tuple[Pixels, Pixels]] = {}
        self.proven, self.failures = False, 0
        self.turn = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        return self.failures < MOST_FAILURES

    def read(self, jpegs: Sequence[Jpeg]) -> list[Pixels]:
        """All of them, or none."""
        try:
            images = self.device.read(jpegs)
            with self.turn:
                if not self.is_in_use:  # another thread may have given it up meanwhile
                    return []
                if not self.proven:
                    self.compare(jpegs[:BATCH], images[:BATCH])
                self.failures = 0
        except Exception as error:  # DALI raises many kinds
            self.fail(error)
            return []
        return images if self.proven else []

    def compare(self, jpegs: Sequence[Jpeg], images: list[Pixels]) -> None:
        for jpeg, image in zip(jpegs, images, strict=True):
            ordinary = self.device.spec.read(jpeg.data)
            self.pairs[name_of(ordinary)] = ordinary, image
        if len(self.pairs) >= TRIAL_IMAGES:
            measured = fidelity(*(self.encode(np.stack(side)) for side in zip(*self.pairs.values(), strict=True)))
            if not measured.passed:
                raise Unusable(str(measured))
            self.proven, self.pairs = True, {}

    def fail(self, error: Exception) -> None:
        with self.turn:
            before = self.failures
            self.failures += MOST_FAILURES if isinstance(error, Unusable) else 1
            if before < MOST_FAILURES <= self.failures:
                say(f"Decoding on the CPU, not on the GPU: {one_line(error)}.")


def device_decoder(model: Model) -> JpegsOnTrial:
    if obstacle := dali_obstacle():
        raise UserError(f"cannot decode on the GPU: {obstacle}")
    if model.spec.fit == "letters":
        raise UserError("decoding on the GPU is for pictures. This model finds letters, which the CPU does.")
    encoder = model.style_encoder
    return JpegsOnTrial(DeviceJpegs(model.spec, encoder.device), lambda images: encoder(image=images))
