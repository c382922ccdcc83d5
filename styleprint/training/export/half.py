"""The fp16 style encoder for GPUs. It is kept only if its vectors stay close to fp32's on held-out images."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.neighbours import NEIGHBOURS
from styleprint.data.catalogue import open_shards, with_counts
from styleprint.data.loading import load_images
from styleprint.images.spec import ImageSpec
from styleprint.runtime.engines.table import HALF
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.model import HALF_ENCODER
from styleprint.runtime.sessions import open_on_cpu
from styleprint.training.runs.run import Run

FOLLOWS = {"Relu", "MaxPool", "Add"}
MEASURED_PIXELS = 2**19
COMPARED = 4  # one image in so many, since a CPU is slow in fp16


def halved(exact: onnx.ModelProto) -> onnx.ModelProto:
    """Each convolution in fp16, and what `FOLLOWS` it. Nothing else is rounded: statistics would overflow."""
    model = onnx.load_from_string(exact.SerializeToString())
    graph, nodes = model.graph, []
    weights = {tensor.name: tensor for tensor in graph.initializer if not tensor.external_data}
    in_half: set[str] = set()
    only_in_half: set[str] = set()

    def half(name: str) -> str:
        if name not in in_half and name in weights:
            rounded = numpy_helper.to_array(weights[name]).astype(np.float16)
            graph.initializer.append(numpy_helper.from_array(rounded, f"{name}.fp16"))
        elif name not in in_half:
            nodes.append(helper.make_node("Cast", [name], [f"{name}.fp16"], to=TensorProto.FLOAT16))
        in_half.add(name)
        return f"{name}.fp16"

    def restore(names: Iterable[str]) -> None:
        for name in sorted(only_in_half.intersection(names)):
            nodes.append(helper.make_node("Cast", [f"{name}.fp16"], [name], to=TensorProto.FLOAT))
            only_in_half.remove(name)

    for node in graph.node:
        if node.op_type == "Conv" or (node.op_type in FOLLOWS and in_half.issuperset(node.input)):
            node.input[:] = [name and half(name) for name in node.input]
            in_half.add(made := node.output[0])
            only_in_half.add(made)
            node.output[0] = half(made)
        else:
            restore(node.input)
        nodes.append(node)
    restore(output.name for output in graph.output)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return model


def write_half(run: Run, folder: Path, spec: ImageSpec) -> dict[str, Any] | None:
    """Returns what was measured, or None if there are too few images to measure on. No GPU can fail it."""
    try:
        count = min(max(MEASURED_PIXELS // spec.size**2, 32), 1024)
        held_out = open_shards(run.shards()).split("val", "test", "train")[1]
        images = load_images(with_counts(held_out[:8]), spec, count).images
    except UserError as error:
        say(f"No fp16 encoder, for want of held-out images to measure it on: {error}")
        return None
    if len(images) <= NEIGHBOURS:
        return None
    onnx.save(halved(onnx.load(folder / "style_encoder.onnx")), folder / HALF_ENCODER)
    exact = open_on_cpu(folder / "style_encoder.onnx", {"image": spec.shape}, spec.size**2)
    half = exact.on(exact.engine._replace(suffix=HALF))
    measured = fidelity(exact(image=images), half(image=images[: len(images) // COMPARED]))
    if not measured.passed:
        (folder / HALF_ENCODER).unlink()
    return {**measured._asdict(), "images": len(images), "device": half.device, "passed": measured.passed}
