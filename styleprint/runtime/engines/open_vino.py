"""Graphs in OpenVINO, on the CPU: exactly, or with their convolutions in bf16 or int8."""

import importlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from styleprint.base.parallel import usable_cores
from styleprint.images.reader import Pixels
from styleprint.runtime.engines.engine import NoGain, Session, Shapes
from styleprint.runtime.engines.quantising import after_relu, peak_model, quantise
from styleprint.runtime.engines.trunk import cut_around_trunk, multiplications

CONVERTER = "openvino.tools.ovc"
REQUEST_PIXELS = 2**14  # a core is fastest while the activations stay in its cache
LEAST_MULTIPLICATIONS = 2e7  # in an image's convolutions; with fewer, the time goes elsewhere
LEAST_INT8_LAYERS = 32  # statistics of early layers, as in the picture recipes, move far past the bar in int8
importing = threading.Lock()


@cache
def library() -> Any:
    """Importing its model converter reports to Intel. So that is left out, until the user's own code asks for it."""
    with importing:
        if "openvino" not in sys.modules:
            hidden = [name for name in (CONVERTER, "openvino_telemetry") if name not in sys.modules]
            sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
            try:
                importlib.import_module("openvino").__dict__["__getattr__"] = from_converter
            finally:
                for name in hidden:
                    del sys.modules[name]
    return importlib.import_module("openvino")


def from_converter(name: str) -> Any:
    if name != "convert_model":
        raise AttributeError(f"module 'openvino' has no attribute {name!r}")
    return importlib.import_module(CONVERTER).convert_model


@cache
def core() -> Any:
    return library().Core()


def exact_obstacle() -> str | None:
    return None if find_spec("openvino") else "OpenVINO is not installed."


def bf16_obstacle() -> str | None:
    if obstacle := exact_obstacle():
        return obstacle
    return None if "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "this CPU has no bf16."


def compiled(model: Any, precision: str, streams: int) -> Any:
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": usable_cores(),
        "NUM_STREAMS": streams,
        "ENABLE_CPU_PINNING": False,  # the decoders, and other ranks, share the cores
    }
    return core().compile_model(model, "CPU", settings)


def open_exact(path: Path, shapes: Shapes) -> Session:
    model = compiled(core().read_model(path), "f32", 1)
    own = threading.local()  # a request holds its tensors

    def run(batch: dict[str, Any]) -> Any:
        if not hasattr(own, "request"):
            own.request = model.create_infer_request()
        return own.request.infer(batch)[0]

    return run


def through(requests: list[Any], images: Pixels) -> tuple[Any, ...]:
    """The last part's outputs, which its next run overwrites."""
    passed: tuple[Any, ...] = ()
    for request in requests:
        passed = request.infer([images, *passed], share_inputs=True, share_outputs=True).to_tuple()
    return passed


class CutSession:
    """Each core takes a few images at a time through the three parts of the graph."""

    def __init__(self, path: Path, shapes: Shapes, sample: Pixels | None = None) -> None:
        """The trunk runs in bf16, or, with a `sample` of images to find its ranges from, mostly in int8."""
        height, width, _ = shape = shapes["image"]
        self.rows, model = max(1, REQUEST_PIXELS // (height * width)), core().read_model(path)
        if sample is not None and len(after_relu(model)) < LEAST_INT8_LAYERS:
            raise NoGain("it is for deep networks, such as ResNet-50")
        model.reshape([self.rows, *shape])
        if multiplications(model) < LEAST_MULTIPLICATIONS * self.rows:
            raise NoGain("the network is too small to gain from it")
        stem, trunk, head = cut_around_trunk(library(), model)
        stem = compiled(stem, "f32", usable_cores())
        if sample is not None:
            requests = [
                part.create_infer_request() for part in (stem, compiled(peak_model(library(), trunk), "bf16", 1))
            ]
            peaks = [[peak.copy() for peak in through(requests, self.padded(some))] for some in self.split(sample)]
            quantise(
                library(), trunk, [np.concatenate(own).max(axis=0, keepdims=True) for own in zip(*peaks, strict=True)]
            )
        self.parts = [stem, compiled(trunk, "bf16", usable_cores()), compiled(head, "f32", usable_cores())]
        self.own, self.cores = threading.local(), ThreadPoolExecutor(usable_cores())

    def split(self, images: Pixels) -> list[Pixels]:
        return np.split(images, range(self.rows, len(images), self.rows))

    def padded(self, images: Pixels) -> Pixels:
        return images if len(images) == self.rows else np.resize(images, (self.rows, *images.shape[1:]))

    def run(self, images: Any) -> Any:
        if not hasattr(self.own, "requests"):
            self.own.requests = [part.create_infer_request() for part in self.parts]
        return through(self.own.requests, self.padded(images))[0][: len(images)].copy()

    def __call__(self, batch: dict[str, Any]) -> Any:
        return np.concatenate([*self.cores.map(self.run, self.split(batch["image"]))])
