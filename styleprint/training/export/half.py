"""The fp16 style encoder for GPUs. It is kept only if its vectors stay close to fp32's on held-out images."""

from pathlib import Path
from typing import Any

import onnx

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.neighbours import NEIGHBOURS
from styleprint.data.catalogue import open_shards, with_counts
from styleprint.data.loading import load_images
from styleprint.images.spec import ImageSpec
from styleprint.runtime.engines import onnx_runtime
from styleprint.runtime.engines.table import HALF
from styleprint.runtime.fidelity import fidelity
from styleprint.runtime.model import HALF_ENCODER
from styleprint.runtime.sessions import open_on_cpu
from styleprint.training.runs.run import Run

HALVED = {"Conv", "Relu", "MaxPool", "Add"}  # the convolutional trunk; statistics and norms would overflow
MEASURED_PIXELS = 2**19
COMPARED = 4  # one image in so many, since a CPU is slow in fp16


def halved(model: onnx.ModelProto) -> onnx.ModelProto:
    onnx_runtime.library()  # its first import must be the one that turns telemetry off
    from onnxruntime.transformers.float16 import convert_float_to_float16

    others = {node.op_type for node in model.graph.node} - HALVED
    converted: onnx.ModelProto = convert_float_to_float16(model, keep_io_types=True, op_block_list=list(others))
    return converted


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
