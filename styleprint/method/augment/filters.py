"""Changes that mix a pixel with its neighbours: stroke weight and blur."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.method.augment.draws import around_zero, between, coin
from styleprint.method.augment.settings import Augment


def dilate(images: Tensor) -> Tensor:
    """The 3x3 maximum, as two passes of shifted views: several times faster than pooling on a CPU."""
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    rows = padded[..., :-2].maximum(padded[..., 1:-1]).maximum(padded[..., 2:])
    return rows[..., :-2, :].maximum(rows[..., 1:-1, :]).maximum(rows[..., 2:, :])


def change_stroke(images: Tensor, settings: Augment) -> Tensor:
    """Blend each image toward its dilation or its erosion."""
    amount = around_zero(settings.stroke, images, 1, 1, 1)
    sign = torch.where(amount < 0, -1.0, 1.0)  # an erosion is the dilation of the negative
    extreme = images * sign
    for _ in range(max(1, round(images.shape[-1] / 32))):
        extreme = dilate(extreme)
    return images.lerp(extreme * sign, amount.abs())


def gaussian_blur(images: Tensor, sigma: Tensor, radius: int) -> Tensor:
    """Blur [N, C, S, S] by sigma [N] with mirrored edges, as one matrix on each side of an image."""
    size = images.shape[-1]
    offsets = torch.arange(-radius, radius + 1, device=images.device)
    pixels = torch.arange(size, device=images.device)
    mirrored = size - 1 - (size - 1 - (pixels + offsets[:, None]).abs()).abs()  # [taps, S]
    shifts = (mirrored[..., None] == pixels).to(images.dtype).flatten(1)  # [taps, S * S]
    # Flooring the exponent keeps denormal numbers, which a CPU handles slowly, out of the products.
    taps = (-0.5 * (offsets / sigma[:, None]).square()).clamp(min=-30).softmax(dim=1)
    matrices = (taps @ shifts).view(-1, 1, size, size)
    return matrices @ images @ matrices.mT


def blur(images: Tensor, settings: Augment) -> Tensor:
    sigma = torch.where(coin(settings.blur_probability, images), between(*settings.blur, images), 1e-3)
    return gaussian_blur(images, sigma, min(int(3 * settings.blur[1]) + 1, images.shape[-1] - 1))
