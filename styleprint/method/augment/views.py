"""From a batch of uint8 images to what the networks take."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.augment.colour import jitter
from styleprint.method.augment.filters import blur, change_stroke
from styleprint.method.augment.geometry import warp
from styleprint.method.augment.settings import Augment


def to_pixels(images: Tensor) -> Tensor:
    """uint8 [N, H, W, C] to float [N, C, H, W] in 0..1, which is then already channels-last."""
    return images.permute(0, 3, 1, 2).float() / 255


def to_images(pixels: Tensor) -> Tensor:
    return (pixels.float().clamp(0, 1) * 255).round().to(torch.uint8).permute(0, 2, 3, 1)


def resized(pixels: Tensor, size: int) -> Tensor:
    if pixels.shape[-1] == size:
        return pixels
    if pixels.shape[-1] % size == 0:
        return F.avg_pool2d(pixels, pixels.shape[-1] // size)
    return F.interpolate(pixels, size=(size, size), mode="bilinear")


def random_view(images: Tensor, settings: Augment, size: int) -> Tensor:
    """One view [N, C, size, size] of each uint8 image [N, H, W, C]."""
    with torch.autocast(images.device.type, enabled=False):
        pixels = to_pixels(images.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1))  # planar
        if "stroke" in settings.groups:
            pixels = change_stroke(pixels, settings)
        pixels = warp(pixels, settings, size) if "geometry" in settings.groups else resized(pixels, size)
        if "lighting" in settings.groups or "colour" in settings.groups:
            pixels = jitter(pixels, settings)
        if "texture" in settings.groups:
            pixels = blur(pixels, settings)
        return pixels.contiguous(memory_format=torch.channels_last)
