"""A glyph as it would be read from a scan or a screenshot, in which its size in its cell is lost."""

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.images.letters import INK, SPAN
from styleprint.method.augment.draws import around_zero, between
from styleprint.method.augment.filters import gaussian_blur
from styleprint.method.networks.frozen import exact

SIZE_ERROR = 0.05
BLUR = (0.1, 0.9)  # most are near the first: only an enlarged thumbnail is as soft as the second
GAIN = (1.0, 1.25)  # cleaning a scan sharpens its edges


def refitted(pixels: Tensor) -> Tensor:
    """White ink [N, C, S, S] at the one size that `fit: letters` gives, a little softer or harder at random."""
    size = pixels.shape[-1]
    with exact(pixels):
        inked = pixels[:, 0] > INK / 255
        lines = torch.stack([inked.any(dim=1), inked.any(dim=2)], dim=1).float()  # [N, x and y, S]
        first, end = lines.argmax(dim=2), size - lines.flip(2).argmax(dim=2)
        scale = (end - first).amax(dim=1) / (SPAN * size) * (1 + around_zero(SIZE_ERROR, pixels))
        centre = (first + end + around_zero(1, pixels, 2)) / size - 1
        matrices = torch.cat([torch.diag_embed(scale[:, None].expand(-1, 2)), centre[..., None]], dim=2)
        grid = F.affine_grid(matrices, list(pixels.shape), align_corners=False)
        view = F.grid_sample(pixels, grid, mode="bicubic", align_corners=False)
        view = gaussian_blur(view, BLUR[0] + (BLUR[1] - BLUR[0]) * between(0, 1, pixels) ** 2, 2)
        view = view / view.amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-3)
        return ((view - 0.5) * between(*GAIN, pixels, 1, 1, 1) + 0.5).clamp(0, 1)
