"""Crops, flips and warps, composed into one resampling."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.augment.draws import around_zero, between, coin
from styleprint.method.augment.settings import Augment

CROP_ATTEMPTS = 10
ELASTIC_KNOTS = 4


def crop_boxes(smallest: float, images: Tensor) -> tuple[Tensor, Tensor]:
    """Sides [N, 2] and centres [N, 2] of torchvision's RandomResizedCrop on a square from -1 to 1.

    A side of 1 is the whole image, which is also the box of an image whose attempts all fail.
    """
    area = between(smallest, 1, images, CROP_ATTEMPTS)
    ratio = around_zero(math.log(4 / 3), images, CROP_ATTEMPTS).exp()
    sides = torch.stack([area * ratio, area / ratio], dim=2).sqrt()  # [N, attempts, 2]
    first_fit = (sides.amax(dim=2) <= 1).float().argmax(dim=1)
    side = sides.gather(1, first_fit.view(-1, 1, 1).expand(-1, 1, 2))[:, 0]
    side = torch.where(side.amax(dim=1, keepdim=True) <= 1, side, 1.0)
    return side, around_zero(1, images, 2) * (1 - side)


def homographies(images: Tensor, settings: Augment) -> Tensor:
    """Matrices [N, 3, 3] that take a point of the view to its place in the image."""
    zoom = between(*settings.zoom, images)
    stretch = around_zero(math.log1p(settings.aspect), images).exp()
    width, height = 1 / (zoom * stretch), stretch / zoom
    if settings.flip:
        width = torch.where(coin(0.5, images), -width, width)
    shift = around_zero(settings.shift, images, 2)
    if settings.crop < 1:
        side, centre = crop_boxes(settings.crop, images)
        width, height, shift = width * side[:, 0], height * side[:, 1], shift + centre
    angle = around_zero(math.radians(settings.rotation), images)
    cos, sin = angle.cos(), angle.sin()
    shear = around_zero(settings.shear, images)
    tilt = around_zero(settings.perspective, images, 2)
    entries = [
        *(width * cos, width * (shear * cos - sin), shift[:, 0]),
        *(height * sin, height * (shear * sin + cos), shift[:, 1]),
        *(tilt[:, 0], tilt[:, 1], torch.ones_like(zoom)),
    ]
    return torch.stack(entries, dim=1).view(-1, 3, 3)


def warp(images: Tensor, settings: Augment, size: int) -> Tensor:
    """Resample [N, C, H, W] to [N, C, size, size]. The border repeats, so any ground colour works."""
    centres = (torch.arange(size, device=images.device) * 2 + 1) / size - 1
    rows = homographies(images, settings)[..., None, None]  # [N, 3, 3, 1, 1]
    points = rows[:, :, 0] * centres + (rows[:, :, 1] * centres[:, None] + rows[:, :, 2])
    grid = points[:, :2] / points[:, 2:]  # [N, 2, size, size]
    if settings.elastic:
        knots = torch.randn(len(images), 2, ELASTIC_KNOTS, ELASTIC_KNOTS, device=images.device)
        places = torch.linspace(-1, 1, ELASTIC_KNOTS, device=images.device)
        tents = (1 - (centres[:, None] - places).abs() * (ELASTIC_KNOTS - 1) / 2).clamp(min=0)
        grid = grid + tents @ (knots * settings.elastic) @ tents.T
    return F.grid_sample(images, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)
