"""Samples of any depth and type, to 8 bits."""

from typing import Any

import numpy as np
from PIL import Image

NO_DATA = 1e38  # programs that write maps fill gaps with the largest float32


def from_samples(
    colours: Any, alpha: Any = None, *, bits: int | None = None, blank: float | None = None, white_is_zero: bool = False
) -> Image.Image:
    """Colours [H, W, 1 or 3] and alpha [H, W] to L, LA, RGB or RGBA. Pixels that hold no data are transparent."""
    floats = colours.dtype.kind == "f"
    missing = np.zeros(colours.shape[:2], bool)
    if blank is not None:
        missing |= (colours == blank).all(axis=2)
    values = colours.astype(np.float32 if colours.itemsize <= 2 or colours.dtype == np.float32 else np.float64)
    if floats:
        missing |= ~(np.abs(values) < NO_DATA).all(axis=2)
    low, high = black_and_white(values[~missing] if missing.any() else values, colours.dtype, bits)
    values[missing] = low
    levels = to_bytes(values, low, high)
    bands = [255 - levels if white_is_zero else levels]
    if alpha is not None or missing.any():
        opacity = 255 if alpha is None else to_bytes(np.nan_to_num(alpha), 0, full_scale(alpha.dtype, bits))
        bands.append(np.where(missing, 0, opacity).astype(np.uint8))
    pixels = np.dstack(bands)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def full_scale(dtype: np.dtype[Any], bits: int | None) -> float:
    return 1.0 if dtype.kind in "fb" else 2.0 ** (bits or 8 * dtype.itemsize) - 1


def black_and_white(values: Any, dtype: np.dtype[Any], bits: int | None) -> tuple[float, float]:
    """Those of the depth. Signed and 32-bit integers and floats outside 0..1 are measurements, shown by their range."""
    top = full_scale(dtype, bits)
    if not values.size or (dtype.kind in "ub" and top < 2**16):
        return 0, top
    low, high = float(values.min()), float(values.max())
    if dtype.kind == "f":
        overshoot = 0.02 if values.shape[-1] == 3 else 0  # a photo's highlights, which a viewer clips
        if np.mean((values < 0) | (values > 1)) <= overshoot:
            return 0, 1
    return low, high


def to_bytes(values: Any, low: float, high: float) -> Any:
    return ((values - low) * (255 / ((high - low) or 1))).clip(0, 255).round().astype(np.uint8)
