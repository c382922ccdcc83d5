"""Decoding and resizing plain JPEGs on the GPU, with NVIDIA DALI. All other files go to the ordinary reader."""

import io
import threading
from typing import Any, Literal

import numpy as np
from PIL import Image

from styleprint.base.errors import UserError
from styleprint.images.formats.colour import to_srgb
from styleprint.images.formats.orientation import turn_of
from styleprint.images.reader import Pixels
from styleprint.images.spec import ImageSpec
from styleprint.runtime.engines.nvidia import own_card

MAX_PIXELS = 2**24  # a whole batch is held on the device at full size
BATCH = 64
HOST_THREADS = 4


def is_plain_jpeg(data: bytes) -> bool:
    """Whole, upright and in sRGB: the device decoder passes truncated files and ignores colour profiles."""
    if not (data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")):
        return False
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG"])
    except Exception:  # the ordinary reader names the fault
        return False
    profile = image.info.get("icc_profile")
    plain = image.mode in ("RGB", "L") and not (profile and to_srgb(profile, image.mode))
    return turn_of(image) is None and plain and image.width * image.height <= MAX_PIXELS


class DeviceJpegs:
    """`cpu` runs the same pipeline on DALI's CPU operators, which is how it is tested without a GPU."""

    def __init__(self, spec: ImageSpec, device: Literal["cpu", "cuda"]) -> None:
        if spec.fit not in ("stretch", "crop") or spec.channels != 3:
            raise UserError("decoding on the GPU is for colour models that stretch or crop their input")
        self.spec, self.on_gpu = spec, device == "cuda"
        self.turn = threading.Lock()
        self.pipeline = self.build()

    def build(self) -> Any:
        try:
            from nvidia.dali import Pipeline, fn, types
        except ModuleNotFoundError:
            raise UserError(
                "decoding on the GPU needs the gpu-decode extra: pip install 'styleprint[gpu-decode]'"
            ) from None
        device_id = own_card() if self.on_gpu else None
        pipeline = Pipeline(BATCH, HOST_THREADS, device_id, prefetch_queue_depth=1)
        with pipeline:
            jpegs = fn.external_source(name="jpegs", dtype=types.UINT8)
            images = fn.decoders.image(jpegs, device="mixed" if self.on_gpu else "cpu", output_type=types.RGB)
            square: dict[str, Any] = {"size": (self.spec.size, self.spec.size)}
            if self.spec.fit == "crop":
                shape = fn.cast(fn.peek_image_shape(jpegs)[:2], dtype=types.INT32)
                side = fn.reductions.min(shape)
                corner = fn.cast((shape - side) // 2, dtype=types.FLOAT)
                square |= {"roi_start": corner, "roi_end": corner + side}
            # Of DALI's filters, this is the nearest to the ordinary reader's area average.
            pipeline.set_outputs(fn.resize(images, **square, interp_type=types.INTERP_CUBIC))
        pipeline.build()
        return pipeline

    def read(self, files: list[bytes]) -> dict[int, Pixels]:
        """The fitted images of those files that it can read correctly, by their place in `files`."""
        plain = [place for place, data in enumerate(files) if is_plain_jpeg(data)]
        images: dict[int, Pixels] = {}
        for start in range(0, len(plain), BATCH):
            places = plain[start : start + BATCH]
            with self.turn:
                try:
                    (batch,) = self.pipeline.run(jpegs=[np.frombuffer(files[place], np.uint8) for place in places])
                    images |= zip(places, np.array(batch.as_cpu().as_tensor()), strict=True)
                except RuntimeError:  # one bad file fails its batch, and the pipeline with it
                    self.pipeline = self.build()
        return images
