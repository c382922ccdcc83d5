"""JPEG XL, through imagecodecs."""

from collections.abc import Callable
from contextlib import suppress

import imagecodecs
import numpy as np
from PIL import Image

from styleprint.images.depth import from_samples
from styleprint.images.limits import check_size


def open_jpeg_xl(data: bytes, load_jpeg: Callable[[bytes], Image.Image]) -> Image.Image:
    if b"jbrd" in data:  # a recompressed JPEG, which reads as its original does
        with suppress(RuntimeError, ValueError):
            return load_jpeg(bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))
    samples = np.atleast_3d(imagecodecs.jpegxl_decode(data, index=0, numthreads=1))
    check_size(samples[..., 0].size)
    if samples.shape[2] in (2, 4):
        return from_samples(samples[..., :-1], samples[..., -1])
    return from_samples(samples)
