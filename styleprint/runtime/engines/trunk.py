"""Cutting an OpenVINO model into a stem, a trunk of convolutions that may run in bf16, and a head.

Rounding errors average out over a textured image, but not over a flat area such as white paper. So the trunk's input
keeps all its digits, its kernels keep their sums, and all that works on few numbers stays in fp32.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from styleprint.base.arrays import Vectors

CONVOLUTIONS = ("Convolution", "GroupConvolution")
COARSE = 32  # bf16 holds every multiple of 1 / 32 up to 8, which no normalised pixel reaches


def multiplications(nodes: Iterable[Any]) -> int:
    """In the convolutions among them, for one batch."""
    return sum(
        math.prod(node.output(0).shape) * math.prod(node.input_value(1).shape) // node.output(0).shape[1]
        for node in nodes
        if node.get_type_name() in CONVOLUTIONS
    )


def kernels_of(node: Any) -> Vectors:
    kernels: Vectors = node.input_value(1).get_node().get_data()
    return kernels


def to_bf16(values: Vectors) -> Vectors:
    return ((values.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def balanced(kernels: Vectors, rounding: Callable[[Vectors], Vectors]) -> Vectors:
    """Rounded. Each weight makes up for the error of the next larger, so a kernel's sum hardly changes."""
    if kernels.shape[-2:] == (1, 1):
        return rounding(kernels)
    taps = kernels.reshape(-1, math.prod(kernels.shape[-2:])).copy()
    rows, error = np.arange(len(taps)), np.zeros(len(taps), np.float32)
    for places in np.argsort(-np.abs(taps), axis=1).T:
        wanted = taps[rows, places] + error
        taps[rows, places] = rounded = rounding(wanted)
        error = wanted - rounded
    return taps.reshape(kernels.shape)


def sources(node: Any) -> set[str]:
    return {value.get_node().get_name() for value in node.input_values()}


def find_trunk(nodes: list[Any]) -> tuple[set[str], list[Any]]:
    """The names of the trunk's nodes, and those of its convolutions that read the image."""
    after: set[str] = set()  # all that comes of a convolution
    trunk, first = set(), []
    for node in nodes:
        derived, kind = bool(sources(node) & after), node.get_type_name()
        if kind in CONVOLUTIONS or derived:
            after.add(node.get_name())
        if kind in CONVOLUTIONS or (derived and kind == "MatMul" and len(node.output(0).shape) > 2):  # of tokens
            trunk.add(node.get_name())
            first += [] if derived else [node]
    for node in reversed(nodes):  # all that lies between them
        if node.get_name() in trunk:
            trunk |= sources(node) & after
    for node in nodes:  # and all that works on their maps, until these are pooled
        derived_shapes = [value.shape for value in node.input_values() if value.get_node().get_name() in after]
        if sources(node) & after <= trunk and any(len(shape) == 4 and shape[2] > 2 for shape in derived_shapes):
            trunk.add(node.get_name())
    return trunk, first


def through_a_product(op: Any, value: Any) -> Any:
    """The same values. OpenVINO widens all that follows a model's last product to fp32, which for maps is slow."""
    column = op.unsqueeze(value, np.int64(-1))
    return op.squeeze(op.matmul(column, np.ones((1, 1), np.float32), False, False), np.int64(-1)).output(0)


def ready_for_bf16(openvino: Any, model: Any) -> None:
    op, nodes = openvino.opset13, model.get_ordered_ops()
    for node in nodes:
        if node.get_type_name() in CONVOLUTIONS and list(node.input_value(1).shape)[-1] > 1:
            node.input(1).replace_source_output(op.constant(balanced(kernels_of(node), to_bf16)).output(0))

    for node in find_trunk(nodes)[1]:  # it reads each pixel as a coarse part and a remainder
        pixels, kernels = node.input_values()
        coarse = op.divide(op.round(op.multiply(pixels, np.float32(COARSE))), np.float32(COARSE))
        node.input(0).replace_source_output(op.concat([coarse, op.subtract(pixels, coarse)], 1).output(0))
        node.input(1).replace_source_output(op.concat([kernels, kernels], 1).output(0))


def cut_around_trunk(openvino: Any, model: Any) -> list[Any]:
    """Three models of static shapes. Each takes the image, and then the outputs of the one before it."""
    op, nodes = openvino.opset13, model.get_ordered_ops()
    trunk, first = find_trunk(nodes)
    head, into_head = {node.get_name() for node in model.get_results()}, []
    for node in reversed(nodes):
        if node.get_name() in head:
            head |= sources(node) - trunk
            into_head += [port for port in node.inputs() if port.get_source_output().get_node().get_name() in trunk]

    given: list[Any] = []
    parts: list[Any] = []
    image = model.get_parameters()
    for ports in ([node.input(0) for node in first], into_head):
        values = list(dict.fromkeys(port.get_source_output() for port in ports))
        parts.append(
            openvino.Model([through_a_product(op, value) for value in values] if parts else values, [*image, *given])
        )
        given = [op.parameter(value.shape, value.element_type) for value in values]
        for port in ports:
            port.replace_source_output(given[values.index(port.get_source_output())].output(0))
    return [*parts, openvino.Model(model.get_results(), [*image, *given])]
