"""The 3x3 convolutions of an OpenVINO model by Winograd's F(4x4, 3x3) (Lavin and Gray 2016), as matrix products.

A tile of 4x4 outputs takes 36 products for each pair of channels, where the plain sum takes 144. It all stays in fp32.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from styleprint.base.arrays import Indices
from styleprint.runtime.engines.trunk import kernels_of

TILE, WINDOW = 4, 6  # the sides of a tile's outputs and of its inputs
POINTS = (0, 1, -1, 0.5, -2)  # and infinity. Products of polynomials are found from their values there.
LEAST_CHANNELS = 64  # with fewer, changing the basis costs what it saves
LEAST_TILES = 16  # with fewer, the time goes to reading the kernels, which are four times as large
BAND_TILES = 64  # at a time, to stay near the cache


def values_at_points(coefficients: int) -> Any:
    """[WINDOW, coefficients]"""
    return np.vstack([np.vander(POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


# Along one axis.
OF_KERNELS, OF_INPUTS, TO_OUTPUTS = (
    values_at_points(3),
    np.linalg.inv(values_at_points(WINDOW)).T,
    values_at_points(TILE).T,
)


def on_both_axes(matrix: Any) -> Any:
    return np.kron(matrix, matrix).astype(np.float32)


def windows(count: int, height: int, width: int) -> Indices:
    """[rows of tiles, tiles in a row, WINDOW, WINDOW]: the numbers of the pixels. One past the last is the padding."""
    pixels = np.arange(count * height * width, dtype=np.int32).reshape(count, height, width)
    padded = np.pad(pixels, [(0, 0), (1, 1 + -height % TILE), (1, 1 + -width % TILE)], constant_values=pixels.size)
    return np.concatenate(sliding_window_view(padded, (WINDOW, WINDOW), axis=(1, 2))[:, ::TILE, ::TILE])


def gains(node: Any) -> bool:
    if node.get_type_name() != "Convolution" or list(node.input_value(1).shape)[2:] != [3, 3]:
        return False
    count, inputs, height, width = node.input_value(0).shape
    channels = min(inputs, node.output(0).shape[1])
    plain = all(node.get_attributes()[name] == [1, 1] for name in ("strides", "dilations", "pads_begin", "pads_end"))
    return plain and channels >= LEAST_CHANNELS and count * -(-height // TILE) * -(-width // TILE) >= LEAST_TILES


def by_tiles(op: Any, maps: Any, kernels: Any) -> Any:
    """The convolution of maps [N, I, H, W] with kernels [O, I, 3, 3]."""
    (count, inputs, height, width), outputs = maps.shape, len(kernels)

    def shaped(value: Any, *shape: int) -> Any:
        return op.reshape(value, np.array(shape), False)

    def rows_of(value: Any, numbers: Indices) -> Any:
        return op.gather(value, numbers.astype(np.int32), np.int32(0))  # it gives zeros past the end

    def product(first: Any, second: Any) -> Any:
        return op.matmul(first, second, False, False)

    pixels = shaped(op.transpose(maps, np.array([0, 2, 3, 1])), -1, inputs)
    weights = op.constant((on_both_axes(OF_KERNELS) @ kernels.reshape(-1, 9).T).reshape(-1, outputs, inputs))
    tiles, bands = windows(count, height, width), []
    for band in np.array_split(tiles, min(len(tiles), max(1, tiles[..., 0, 0].size // BAND_TILES))):
        read = band.reshape(-1, WINDOW**2).T
        spectra = product(on_both_axes(OF_INPUTS), shaped(rows_of(pixels, read), WINDOW**2, -1))
        spectra = op.matmul(shaped(spectra, WINDOW**2, -1, inputs), weights, False, True)
        results = shaped(product(on_both_axes(TO_OUTPUTS), shaped(spectra, WINDOW**2, -1)), -1, outputs)
        written = band[..., 1:-1, 1:-1].reshape(-1, TILE**2).T.ravel()
        bands.append(rows_of(results, np.argsort(written)[: (written < count * height * width).sum()]))
    result = op.transpose(shaped(op.concat(bands, 0), count, height, width, outputs), np.array([0, 3, 1, 2]))
    # This changes no value. After it OpenVINO keeps the channels last, and drops the transposes.
    return op.group_convolution(result, np.ones((outputs, 1, 1, 1, 1), np.float32), [1, 1], [0, 0], [0, 0], [1, 1])


def use_winograd(openvino: Any, model: Any) -> None:
    for node in filter(gains, model.get_ordered_ops()):
        result = by_tiles(openvino.opset13, node.input_value(0), kernels_of(node))
        node.output(0).replace(result.output(0))
    model.validate_nodes_and_infer_types()
