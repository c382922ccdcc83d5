"""Opening an ONNX graph on the device that was asked for, and running it on arrays of any length."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from styleprint.base.console import say
from styleprint.base.errors import UserError, one_line
from styleprint.images.reader import Pixels
from styleprint.runtime.engines import nvidia
from styleprint.runtime.engines.engine import Engine, Shapes, Unusable
from styleprint.runtime.engines.table import engines_for

Device = Literal["auto", "cpu", "cuda"]
DEVICES = ("auto", "cpu", "cuda")
OUT_OF_MEMORY = re.compile("failed to allocate|out of memory|ALLOC_FAILED", re.IGNORECASE)
SAME_RESULT = 0.05  # of its length


class Graph:
    def __init__(self, engine: Engine, path: Path, shapes: Shapes, pixels: int) -> None:
        """`path` is that of the fp32 graph, and `pixels` the number in an image."""
        self.engine, self.path, self.shapes, self.pixels = engine, path, shapes, pixels
        self.device, self.rows = engine.device, engine.rows(pixels)
        self.session = engine.open(path.with_suffix(engine.suffix), shapes)

    def on(self, engine: Engine) -> Graph:
        return Graph(engine, self.path, self.shapes, self.pixels)

    def __call__(self, **inputs: Any) -> Any:
        count, done, parts = len(next(iter(inputs.values()))), 0, []
        while done < count:
            size = self.rows
            rows = min(count - done, size)
            batch = {name: np.ascontiguousarray(array[done : done + rows]) for name, array in inputs.items()}
            if self.engine.padded and rows < size:
                batch = {name: np.resize(array, (size, *array.shape[1:])) for name, array in batch.items()}
            try:
                parts.append(self.session(batch)[:rows])
                done += rows
            except Exception as error:  # the engines' errors have no base class of their own
                if not OUT_OF_MEMORY.search(str(error)):
                    raise
                if (tried := size if self.engine.padded else rows) == 1:
                    raise UserError(
                        f"{self.engine.name} ran out of memory. Free some, or use another --device."
                    ) from None
                self.rows = 1 << (tried - 1).bit_length() - 1
        return np.concatenate(parts)


def made_up_inputs(shapes: Shapes, rows: int) -> dict[str, Any]:
    draws = np.random.default_rng(0)
    return {
        name: draws.integers(0, 256, (rows, *shape), np.uint8)
        if name == "image"
        else draws.random((rows, *shape), np.float32)
        for name, shape in shapes.items()
    }


def proven_on(engine: Engine, plain: Graph, images: Pixels | None = None) -> Graph:
    """The graph on another engine, which has given `plain`'s result. A missing library shows only in a run."""
    inputs = made_up_inputs(plain.shapes, 2) if images is None else {"image": images}
    try:
        graph = plain.on(engine)
        found = graph(**inputs).astype(np.float32)
    except Exception as error:
        raise Unusable(f"its trial run failed: {one_line(error)}. {engine.advice()}".rstrip()) from None
    expected = plain(**inputs).astype(np.float32)
    if not np.linalg.norm(found - expected) <= SAME_RESULT * np.linalg.norm(expected):
        raise Unusable(f"its trial run gave another result than {plain.engine.name}.")
    return graph


def open_on_cpu(path: Path, shapes: Shapes, pixels: int) -> Graph:
    """On the first exact engine that can open it. The user's own onnxruntime may be too old, or broken."""
    failures = {}
    for engine in (engine for engine in engines_for("cpu", exact=True) if not engine.obstacle()):
        try:
            graph = Graph(engine, path, shapes, pixels)
        except Exception as error:
            failures[engine.name] = one_line(error)
            continue
        for name, failure in failures.items():
            say(f"Using {engine.name}, not {name}: {failure}.")
        return graph
    if not failures:
        raise UserError("no library that runs models is installed: pip install onnxruntime")
    raise UserError(f"cannot open {path}: {next(iter(failures.values()))}")


def open_graph(path: Path, device: Device, shapes: Shapes, pixels: int) -> Graph:
    plain = open_on_cpu(path, shapes, pixels)
    if device == "cpu" or (device == "auto" and not nvidia.cards()):
        return plain
    (engine,) = engines_for("cuda", exact=True)
    try:
        if obstacle := engine.obstacle():
            raise Unusable(obstacle)
        return proven_on(engine, plain)
    except Unusable as error:
        if device == "cuda":
            raise UserError(f"CUDA is not in use: {error}\nFor the CPU, use --device cpu or auto.") from None
        say(f"Using the CPU, although there is a GPU. CUDA is not in use: {error}")
        return plain
