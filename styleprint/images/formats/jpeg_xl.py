"""JPEG XL, through imagecodecs."""

import ctypes
from collections.abc import Callable
from contextlib import suppress

import imagecodecs
import numpy as np
from imagecodecs import _jpegxl
from PIL import Image

from styleprint.images.formats.depth import from_samples
from styleprint.images.formats.limits import check_size

# From libjxl's decode.h.
COLOUR_ENCODING = 0x100
OF_DECODED_PIXELS = 1


def open_jpeg_xl(data: bytes, load_jpeg: Callable[[bytes], Image.Image]) -> Image.Image:
    pixels, profile = read_header(data)
    check_size(pixels)
    if b"jbrd" in data:  # a recompressed JPEG, which reads as its original does
        with suppress(RuntimeError, ValueError):
            return load_jpeg(bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))
    samples = np.atleast_3d(imagecodecs.jpegxl_decode(data, index=0, numthreads=1))
    image = from_samples(samples[..., :-1], samples[..., -1]) if samples.shape[2] in (2, 4) else from_samples(samples)
    image.info["icc_profile"] = profile
    return image


def read_header(data: bytes) -> tuple[int, bytes]:
    """The number of pixels and the colour profile. imagecodecs gives neither, so the libjxl that it loads is asked."""
    libjxl = ctypes.CDLL(_jpegxl.__file__)
    libjxl.JxlDecoderCreate.restype = ctypes.c_void_p
    decoder = ctypes.c_void_p(libjxl.JxlDecoderCreate(None))
    try:
        libjxl.JxlDecoderSubscribeEvents(decoder, COLOUR_ENCODING)
        libjxl.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        if libjxl.JxlDecoderProcessInput(decoder) != COLOUR_ENCODING:
            raise ValueError("its JPEG XL header cannot be read")
        basics, size = (ctypes.c_uint32 * 256)(), ctypes.c_size_t()  # JxlBasicInfo: a flag, the width, the height, ...
        libjxl.JxlDecoderGetBasicInfo(decoder, basics)
        libjxl.JxlDecoderGetICCProfileSize(decoder, OF_DECODED_PIXELS, ctypes.byref(size))
        profile = ctypes.create_string_buffer(size.value)
        libjxl.JxlDecoderGetColorAsICCProfile(decoder, OF_DECODED_PIXELS, profile, size)
        return basics[1] * basics[2], profile.raw
    finally:
        libjxl.JxlDecoderDestroy(decoder)
