"""Running graphs in OpenVINO, on the CPU."""

import importlib
import os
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
from styleprint.runtime.engines.engine import Session, Shapes

CONVERTER = "openvino.tools.ovc"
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


@cache
def first_process() -> int:
    return os.getpid()


def compiled(model: Any, precision: str, streams: int) -> Any:
    """OpenVINO keeps its streams' threads for the next model. A fork lacks those, so it works in its own thread."""
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": usable_cores(),
        "NUM_STREAMS": streams if os.getpid() == first_process() else 0,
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


def in_pieces(images: Pixels, rows: int) -> list[Pixels]:
    """The last one is filled up."""
    *full, last = np.split(images, range(rows, len(images), rows))
    return [*full, np.resize(last, (rows, *images.shape[1:]))]


class CoreByCore:
    """Each core takes a few images at a time through the parts of a graph, each in its precision."""

    def __init__(self, models: list[Any], precisions: list[str]) -> None:
        self.rows = models[0].input(0).shape[0]
        self.parts = [compiled(*both, usable_cores()) for both in zip(models, precisions, strict=True)]
        self.own, self.cores = threading.local(), ThreadPoolExecutor(usable_cores())

    def run(self, images: Pixels) -> list[Any]:
        if not hasattr(self.own, "requests"):
            self.own.requests = [part.create_infer_request() for part in self.parts]
        passed: tuple[Any, ...] = ()
        for request in self.own.requests:
            passed = request.infer([images, *passed], share_inputs=True, share_outputs=True).to_tuple()
        return [output.copy() for output in passed]  # the next run overwrites them

    def outputs(self, images: Pixels) -> list[Any]:
        results = self.cores.map(self.run, in_pieces(images, self.rows))
        return [np.concatenate(pieces)[: len(images)] for pieces in zip(*results, strict=True)]

    def __call__(self, batch: dict[str, Any]) -> Any:
        return self.outputs(batch["image"])[0]
