"""Turning the convolutions of an OpenVINO model to int8. Residuals stay as they are."""

from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.runtime.engines.trunk import balanced, kernels_of

HEADROOM = 1.3  # over the largest value that a sample gave a channel
LEAST_RANGE = 0.5  # of the layer's largest
LATE_SIDE = 16  # up to this, a map's channels get the whole range: each is quiet until an image shows its thing
STEPS = 127  # of a weight, each way


def never_negative(node: Any) -> bool:
    kind = node.get_type_name()
    return bool(kind == "Relu" or (kind == "MaxPool" and never_negative(node.input_value(0).get_node())))


def after_relu(model: Any) -> list[Any]:
    """The convolutions whose input is never negative."""
    return [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "Convolution" and never_negative(node.input_value(0).get_node())
    ]


def range_model(openvino: Any, model: Any) -> Any:
    """It gives the largest and the mean input [N, C, 2] of each of those convolutions."""
    op, inputs = openvino.opset13, [node.input_value(0) for node in after_relu(model)]
    both = [op.concat([op.reduce_max(maps, [2, 3], True), op.reduce_mean(maps, [2, 3], True)], 2) for maps in inputs]
    return openvino.Model([op.squeeze(pair, np.int64(3)) for pair in both], model.get_parameters())


def quantise(openvino: Any, model: Any, ranges: list[Vectors]) -> None:
    """Each input channel gets its own scale, which is folded into the kernels."""
    op = openvino.opset13
    for node, seen in zip(after_relu(model), ranges, strict=True):
        peaks, means = seen[..., 0].max(axis=0), seen[..., 1].mean(axis=0)
        least = 1 if node.input_value(0).shape[2] <= LATE_SIDE else LEAST_RANGE
        top = np.maximum(HEADROOM * peaks, least * peaks.max()).reshape(1, -1, 1, 1) + np.float32(1e-6)
        kernels = kernels_of(node) * (top / 255)
        largest = np.abs(kernels).max(axis=(1, 2, 3), keepdims=True) + np.float32(1e-12)
        rounded = balanced(kernels * (STEPS / largest), np.rint).clip(-STEPS, STEPS) * (largest / STEPS)
        levels = op.fake_quantize(node.input_value(0), np.zeros_like(top), top, np.float32(0), np.float32(255), 256)
        weights = op.fake_quantize(op.constant(rounded), -largest, largest, -largest, largest, 2 * STEPS + 1)
        node.input(0).replace_source_output(levels.output(0))
        node.input(1).replace_source_output(weights.output(0))

        lost = (kernels - rounded).sum(axis=(2, 3)) @ (means * 255 / top.ravel())  # on average, by that rounding
        readers, mended = node.output(0).get_target_inputs(), op.add(node, lost.reshape(1, -1, 1, 1))
        for reader in readers:
            reader.replace_source_output(mended.output(0))
    model.validate_nodes_and_infer_types()
