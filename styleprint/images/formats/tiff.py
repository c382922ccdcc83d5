"""TIFF as cameras, scanners, science and maps write it. Pillow reads the plain 8-bit kinds, and tifffile the rest."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from styleprint.base.errors import UnreadableImage
from styleprint.images.formats.depth import from_samples, full_scale
from styleprint.images.formats.limits import check_size
from styleprint.images.formats.orientation import TAG, TURNS
from styleprint.images.formats.signs import cannot_read, unreadable_by_content

SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
GREYS = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def open_tiff(data: bytes, with_pillow: Callable[[bytes], Image.Image]) -> Image.Image:
    with TiffFile(io.BytesIO(data)) as file:
        if not file.pages:
            raise UnreadableImage("damaged image: the TIFF has no page, or is cut short")
        first = file.pages.first
        pages: list[Any] = [first, *(first.pages or [])]
        if unreadable_by_content(data) or any(page.photometric in SENSOR_DATA for page in pages):
            raise UnreadableImage(cannot_read("camera raw"))  # or its thumbnail would be read
        if first.is_reduced:
            pages += file.pages[1:2]
        page = next((page for page in pages if not page.is_reduced), first)
        check_size(page.imagewidth * page.imagelength * page.imagedepth, page.nbytes)
        if page is first and suits_pillow(page):
            with suppress(Exception):  # it refuses some codecs and odd tags
                image = with_pillow(data)
                image.load()
                return image
        if any(start + count > len(data) for start, count in zip(page.dataoffsets, page.databytecounts, strict=False)):
            raise UnreadableImage("damaged image: the file is cut short")
        image = from_page(page)
        if (turn := TURNS.get(page.tags.valueof(TAG))) is not None:
            image = image.transpose(turn)
        image.info["icc_profile"] = page.tags.valueof("InterColorProfile")
        return image


def no_data_value(page: Any) -> float | None:
    try:
        return float(page.tags.valueof("GDAL_NODATA"))
    except TypeError, ValueError:
        return None


def suits_pillow(page: Any) -> bool:
    if page.photometric in GREYS and page.samplesperpixel > 1:
        return False
    shallow = page.dtype is not None and page.dtype.kind in "ub" and page.dtype.itemsize == 1
    return (shallow and no_data_value(page) is None) or page.photometric == PHOTOMETRIC.CIELAB


def from_page(page: Any) -> Image.Image:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # [separate samples, H, W, interleaved samples]
    samples = np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1)
    extras = dict(enumerate(page.extrasamples, samples.shape[2] - len(page.extrasamples)))
    at = next((place for place, kind in extras.items() if kind in ALPHAS), None)
    colours, alpha = (samples, None) if at is None else (samples[..., :at], samples[..., at])
    bits, blank = page.bitspersample, no_data_value(page)
    if at is not None and extras[at] == EXTRASAMPLE.ASSOCALPHA:
        top, cover = full_scale(samples.dtype, bits), samples[..., at, None].astype(np.float32)
        colours = (colours * top / np.where(cover > 0, cover, np.inf)).clip(0, top).astype(samples.dtype)
    if page.photometric == PHOTOMETRIC.PALETTE:
        image = from_samples(page.colormap.T[colours[..., 0]])
        if blank is not None or alpha is not None:
            image.putalpha(from_samples(colours[..., :1], alpha, bits=bits, blank=blank).convert("LA").getchannel("A"))
        return image
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return Image.merge("CMYK", [from_samples(colours[..., ink, None], bits=bits).convert("L") for ink in range(4)])
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if page.photometric not in (*GREYS, PHOTOMETRIC.RGB) and not decoded_to_rgb:
        raise UnreadableImage(cannot_read(f"{bits}-bit {getattr(page.photometric, 'name', 'unusual')} TIFF"))
    shown = colours[..., : 3 if colours.shape[2] >= 3 else 1]  # of many bands, map viewers show the first three
    return from_samples(shown, alpha, bits=bits, blank=blank, white_is_zero=page.photometric == PHOTOMETRIC.MINISWHITE)
