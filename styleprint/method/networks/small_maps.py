"""Convolutions of small maps as matrix products, which spare a CPU the padding, or most of the multiplications."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from styleprint.method.networks.winograd import by_tiles
from styleprint.runtime.engines import winograd

KERNEL = 3
LARGEST_OUTPUT = 4  # side, for `ByRegions`
LEAST_CHANNELS = 256  # the same
TILED_SIDES = (4, 8, 12, 16)
LEAST_ROWS = 64  # with fewer images, cutting up the weights costs more than it saves


def spans(side: int, stride: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis: runs of outputs that use the same taps, those taps, and the inputs under them."""

    def taps(output: int) -> slice:
        return slice(max(0, 1 - output * stride), min(KERNEL, side + 1 - output * stride))

    for used, run in itertools.groupby(range(-(-side // stride)), taps):
        outputs = list(run)
        first, last = outputs[0], outputs[-1]
        yield slice(first, last + 1), used, slice(first * stride - 1 + used.start, last * stride - 1 + used.stop)


def regions(side: int, stride: int) -> list[list[Any]]:
    """The same for both axes, as indices of channels-last tensors."""
    both = itertools.product(spans(side, stride), repeat=2)
    return [[(slice(None), *pair) for pair in zip(rows, columns, strict=True)] for rows, columns in both]


def windows(maps: Tensor, kernels: Tensor, stride: int) -> Tensor:
    """[N, H, W, I] to a view [N, rows, columns, taps down, taps across, I]."""
    return maps.unfold(1, kernels.shape[1], stride).unfold(2, kernels.shape[2], stride).permute(0, 1, 2, 4, 5, 3)


class ByRegions(torch.autograd.Function):
    """Maps [N, S, S, I] and kernels [O, 3, 3, I] to [N, S / stride, S / stride, O], with a padding of 1."""

    @staticmethod
    def forward(context: Any, maps: Tensor, kernels: Tensor, stride: int) -> Tensor:
        side, factors = -(-maps.shape[1] // stride), []
        result = maps.new_empty(len(maps), side, side, len(kernels))
        for outputs, taps, inputs in regions(maps.shape[1], stride):
            weights = kernels[taps].to(maps.dtype, memory_format=torch.contiguous_format).flatten(1)
            patches = windows(maps[inputs], kernels[taps], stride).reshape(-1, weights.shape[1])
            result[outputs] = (patches @ weights.T).view_as(result[outputs])
            factors += [patches, weights]
        context.save_for_backward(maps, kernels, *factors)
        context.stride = stride
        return result

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        maps, kernels, *factors = context.saved_tensors
        of_maps, of_kernels = torch.zeros_like(maps), torch.zeros_like(kernels)
        places = regions(maps.shape[1], context.stride)
        for (outputs, taps, inputs), patches, weights in zip(places, factors[::2], factors[1::2], strict=True):
            gradient = gradients[0][outputs].reshape(-1, len(kernels))
            of_kernels[taps].add_((gradient.T @ patches).view_as(kernels[taps]))
            targets = windows(of_maps[inputs], kernels[taps], context.stride)
            shares = (gradient @ weights).view_as(targets)
            for row, column in itertools.product(*map(range, targets.shape[1:3])):  # windows overlap
                targets[:, row, column].add_(shares[:, row, column])
        return of_maps, of_kernels, None


class SmallMapConv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        side, stride, half = input.shape[2], self.stride[0], torch.is_autocast_enabled("cpu")
        if torch.compiler.is_compiling() or side != input.shape[3] or len(input) < LEAST_ROWS:
            return super().forward(input)
        maps, kernels = input.permute(0, 2, 3, 1), self.weight.permute(0, 2, 3, 1)
        if stride == 1 and side in TILED_SIDES and not half:  # its sums cancel, and need all of fp32's digits
            return by_tiles(maps, kernels).permute(0, 3, 1, 2)
        largest = LARGEST_OUTPUT if input.requires_grad else LARGEST_OUTPUT // 2  # the rest gain only going backward
        if side > largest * stride or self.out_channels < LEAST_CHANNELS:
            return super().forward(input)
        result: Tensor = ByRegions.apply(maps.to(torch.get_autocast_dtype("cpu")) if half else maps, kernels, stride)
        return result.permute(0, 3, 1, 2)


def convolve_by_products(module: nn.Module) -> None:
    """For a CPU. The layers keep their weights and names."""
    for layer in module.modules():
        if type(layer) is nn.Conv2d and layer.bias is None and layer.in_channels >= winograd.LEAST_CHANNELS:
            shape = layer.kernel_size, layer.padding, layer.padding_mode, layer.dilation, layer.groups
            if shape == ((KERNEL, KERNEL), (1, 1), "zeros", (1, 1), 1) and layer.stride in ((1, 1), (2, 2)):
                layer.__class__ = SmallMapConv
