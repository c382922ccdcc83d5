"""Winograd's convolution for training on small maps. It is all matrix products, so autograd finds its gradients."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from styleprint.base.arrays import Vectors
from styleprint.runtime.engines.winograd import OF_INPUTS, OF_KERNELS, TILE, TO_OUTPUTS, WINDOW, on_both_axes

CHUNK_VALUES = 2**20  # of the maps at a time, to stay near the cache


@cache
def for_a_line(side: int) -> tuple[Vectors, Vectors]:
    """From a line's pixels to the values of all its tiles [WINDOW * tiles, side], and back. The padding drops out."""
    tiles = side // TILE
    there, back = np.zeros((WINDOW, tiles, side + 2), np.float32), np.zeros((side, WINDOW, tiles), np.float32)
    for tile in range(tiles):
        there[:, tile, tile * TILE : tile * TILE + WINDOW] = OF_INPUTS
        back[tile * TILE : (tile + 1) * TILE, :, tile] = TO_OUTPUTS
    return there[..., 1:-1].reshape(-1, side).copy(), back.reshape(side, -1)


def down_and_across(matrix: Tensor, maps: Tensor) -> Tensor:
    """[P, S] on the first two axes of [S, S, ...], to [P, P, the rest]."""
    down = (matrix @ maps.reshape(len(maps), -1)).view(len(matrix), len(maps), -1)
    return torch.bmm(matrix.expand(len(matrix), -1, -1), down)


def by_tiles(maps: Tensor, kernels: Tensor) -> Tensor:
    """Maps [N, S, S, I] and kernels [O, 3, 3, I] to [N, S, S, O], with a padding of 1. `TILE` divides S."""
    (_, side, _, inputs), outputs = maps.shape, len(kernels)
    there, back = map(torch.from_numpy, for_a_line(side))
    weights = torch.from_numpy(on_both_axes(OF_KERNELS)) @ kernels.permute(1, 2, 3, 0).reshape(9, -1)
    weights = weights.view(WINDOW, 1, WINDOW, inputs, outputs).expand(-1, side // TILE, -1, -1, -1).flatten(0, 2)
    results = []
    for chunk in maps.split(max(1, CHUNK_VALUES // maps[0].numel())):
        spectra = down_and_across(there, chunk.permute(1, 2, 0, 3))
        spectra = torch.bmm(spectra.view(len(weights), -1, inputs), weights).view(len(there), len(there), -1)
        results.append(down_and_across(back, spectra).view(side, side, -1, outputs).permute(2, 0, 1, 3))
    return torch.cat(results).contiguous()
