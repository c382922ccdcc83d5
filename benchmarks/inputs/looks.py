"""Looks to plant in photos of 128 px. Each takes uint8 pixels and a source of noise, and gives values to clip."""

import io
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

type Table = dict[str, Callable[[Any, np.random.Generator], Any]]

Y, X = np.mgrid[-1:1:128j, -1:1:128j][..., None]


def coded(pixels: Any, kind: str, quality: int) -> Any:
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind, quality=quality)
    return np.asarray(Image.open(buffer))


def filtered(pixels: Any, how: ImageFilter.Filter) -> Any:
    return np.asarray(Image.fromarray(pixels).filter(how))


def faded(pixels: Any) -> Any:
    return np.asarray(ImageEnhance.Color(ImageEnhance.Contrast(Image.fromarray(pixels)).enhance(0.7)).enhance(0.5))


def blocky(pixels: Any) -> Any:
    small = Image.fromarray(pixels).resize((48, 48), Image.Resampling.BOX)
    return np.asarray(small.resize((128, 128), Image.Resampling.NEAREST))


def demosaiced(pixels: Any) -> Any:
    mosaic = pixels[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = pixels[::2, ::2, 0], pixels[1::2, 1::2, 2]
    return cv2.cvtColor(mosaic, cv2.COLOR_BayerBG2RGB)


def lit(gain: Any) -> Callable[[Any, np.random.Generator], Any]:
    """In linear light, with an exposure that varies a little."""
    return lambda pixels, noise: pixels * noise.uniform(0.9, 1.1) * np.asarray(gain) ** (1 / 2.2)


PIPELINES: Table = {
    "plain": lambda pixels, _: pixels,
    "jpeg": lambda pixels, _: coded(pixels, "JPEG", 12),
    "soft": lambda pixels, _: filtered(pixels, ImageFilter.GaussianBlur(1.2)),
    "sharpened": lambda pixels, _: filtered(pixels, ImageFilter.UnsharpMask(2, 200, 0)),
    "noisy": lambda pixels, noise: pixels + noise.normal(0, 12, pixels.shape),
    "warm": lambda pixels, _: pixels * [1.15, 1.0, 0.8],
    "faded": lambda pixels, _: faded(pixels),
    "upscaled": lambda pixels, _: blocky(pixels),
}
CAMERAS: Table = {
    "vignette": lambda pixels, _: pixels * (1 - 0.35 * (X**2 + Y**2)),
    "webp": lambda pixels, _: coded(pixels, "WEBP", 15),
    "jpeg": lambda pixels, _: coded(pixels, "JPEG", 50),
    "bayer": lambda pixels, _: demosaiced(pixels),
    "denoised": lambda pixels, _: cv2.bilateralFilter(pixels, 7, 50, 5),
    "colour noise": lambda pixels, noise: pixels + cv2.GaussianBlur(noise.normal(0, 25, pixels.shape), (0, 0), 1),
    "shaken": lambda pixels, _: cv2.blur(pixels, (5, 1)),
    "cool": lambda pixels, _: 255 * (pixels / 255) ** [1.2, 1, 0.8],
    "banded": lambda pixels, _: pixels // 32 * 32 + 16,
    "fringed": lambda pixels, _: np.dstack([np.roll(pixels[..., c], 1 - c, axis=1) for c in range(3)]),
}
LIGHTS: Table = {
    "day": lit(1),
    "dim": lit(0.3),
    "bright": lit(2.5),
    "tungsten": lit([1.4, 1, 0.5]),
    "fluorescent": lit([0.8, 1.25, 0.85]),
    "left": lit(0.7 * np.exp(-1.3 * X)),
    "right": lit(0.7 * np.exp(1.3 * X)),
    "spot": lit(1.8 * np.exp(-2.5 * (X**2 + Y**2))),
}
# What the audit and drift are asked to find. Their settings were chosen on other looks and photos, but for the first.
FAULTS: Table = {
    "tint and blur": lambda pixels, _: filtered(
        (pixels * [1.12, 1, 0.82]).clip(0, 255).astype(np.uint8), ImageFilter.GaussianBlur(0.6)
    ),
    "JPEG 25": lambda pixels, _: coded(pixels, "JPEG", 25),
    "grey noise": lambda pixels, noise: pixels + noise.normal(0, 6, (128, 128, 1)),
    "haze": lambda pixels, _: 0.75 * pixels + 55,
    "shake": lambda pixels, _: cv2.blur(pixels, (4, 1)),
    "green cast": lambda pixels, _: pixels * [0.88, 1.08, 0.92],
    "vignette": lambda pixels, _: pixels * (1 - 0.3 * (X**2 + Y**2)),
}
PRINTS: Table = {
    "plain": lambda pixels, _: pixels,
    "sepia": lambda pixels, _: pixels.mean(axis=2, keepdims=True) * [1.15, 0.95, 0.7],
    "hazy": lambda pixels, _: 0.75 * pixels + 55,
    "glowing": lambda pixels, _: 0.7 * pixels + 0.4 * cv2.GaussianBlur(pixels, (0, 0), 6),
    "scanned": lambda pixels, noise: pixels * noise.normal(1, 0.02, (128, 1, 1)),
    "dusty": lambda pixels, noise: np.where(noise.random((128, 128, 1)) < 0.002, 255, pixels),
    "palette": lambda pixels, _: np.asarray(Image.fromarray(pixels).quantize(64).convert("RGB")),
    "median": lambda pixels, _: cv2.medianBlur(pixels, 3),
}
