"""Random parameters, one for each image of a batch, drawn on the batch's device."""

import torch
from torch import Tensor


def between(low: float, high: float, images: Tensor, *shape: int) -> Tensor:
    """Uniform values [N, *shape]."""
    return low + (high - low) * torch.rand(len(images), *shape, device=images.device)


def around_zero(limit: float, images: Tensor, *shape: int) -> Tensor:
    return between(-limit, limit, images, *shape)


def coin(probability: float, images: Tensor, *shape: int) -> Tensor:
    return between(0, 1, images, *shape) < probability
