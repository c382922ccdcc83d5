"""Turning the convolutions of an OpenVINO model to int8. Residuals stay as they are."""

from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors

HEADROOM = 1.3  # over the largest value that a sample gave a channel
LEAST_RANGE = 0.1  # of the layer's largest: a channel that was quiet in the sample may not stay so


def after_relu(model: Any) -> list[Any]:
    """The convolutions whose input is never negative."""
    return [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "Convolution" and node.input_value(0).get_node().get_type_name() == "Relu"
    ]


def peak_model(openvino: Any, model: Any) -> Any:
    """It gives the largest input [N, C, 1, 1] of each of those convolutions."""
    peaks = [openvino.opset13.reduce_max(node.input_value(0), [2, 3], True) for node in after_relu(model)]
    return openvino.Model(peaks, model.get_parameters())


def quantise(openvino: Any, model: Any, peaks: list[Vectors]) -> None:
    """Each input channel gets its own scale, which is folded into the kernels."""
    op = openvino.opset13
    for node, peak in zip(after_relu(model), peaks, strict=True):
        top = np.maximum(HEADROOM * peak, LEAST_RANGE * peak.max()) + np.float32(1e-6)
        kernels = node.input_value(1).get_node().get_data() * (top / 255)
        largest = np.abs(kernels).max(axis=(1, 2, 3), keepdims=True) + np.float32(1e-12)
        levels = op.fake_quantize(node.input_value(0), np.zeros_like(top), top, np.float32(0), np.float32(255), 256)
        weights = op.fake_quantize(op.constant(kernels), -largest, largest, -largest, largest, 255)
        node.input(0).replace_source_output(levels.output(0))
        node.input(1).replace_source_output(weights.output(0))
    model.validate_nodes_and_infer_types()
