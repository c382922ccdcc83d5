"""Graphs in OpenVINO, on the CPU: exactly, or with their convolutions in bf16."""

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
from styleprint.runtime.engines.engine import NoGain, Session, Shapes
from styleprint.runtime.engines.trunk import cut_around_trunk, multiplications

CONVERTER = "openvino.tools.ovc"
REQUEST_PIXELS = 2**14  # a core is fastest while the activations stay in its cache
LEAST_MULTIPLICATIONS = 2e7  # in an image's convolutions; with fewer, the time goes elsewhere
importing = threading.Lock()


@cache
def library() -> Any:
    """Importing its model converter reports to Intel. So that is left out, until the user's own code asks for it."""
    with importing:
        if "openvino" not in sys.modules:
            sys.modules[CONVERTER] = None  # type: ignore[assignment]
            try:
                importlib.import_module("openvino").__dict__["__getattr__"] = from_converter
            finally:
                del sys.modules[CONVERTER]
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


class Bf16Session:
    """Each core takes a few images at a time through the three parts of the graph."""

    def __init__(self, path: Path, shapes: Shapes) -> None:
        height, width, _ = shape = shapes["image"]
        self.rows, model = max(1, REQUEST_PIXELS // (height * width)), core().read_model(path)
        model.reshape([self.rows, *shape])
        if multiplications(model) < LEAST_MULTIPLICATIONS * self.rows:
            raise NoGain("the network is too small to gain from it")
        parts = zip(cut_around_trunk(library(), model), ("f32", "bf16", "f32"), strict=True)
        self.parts = [compiled(part, precision, usable_cores()) for part, precision in parts]
        self.own, self.cores = threading.local(), ThreadPoolExecutor(usable_cores())

    def run(self, images: Any) -> Any:
        if not hasattr(self.own, "requests"):
            self.own.requests = [part.create_infer_request() for part in self.parts]
        whole = images if len(images) == self.rows else np.resize(images, (self.rows, *images.shape[1:]))
        passed: tuple[Any, ...] = ()
        for request in self.own.requests:
            passed = request.infer([whole, *passed], share_inputs=True, share_outputs=True).to_tuple()
        return passed[0][: len(images)].copy()

    def __call__(self, batch: dict[str, Any]) -> Any:
        images = batch["image"]
        return np.concatenate([*self.cores.map(self.run, np.split(images, range(self.rows, len(images), self.rows)))])
