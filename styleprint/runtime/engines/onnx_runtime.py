"""Graphs in onnxruntime, on the CPU or on CUDA."""

import io
import os
import threading
from contextlib import redirect_stdout
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from styleprint.base.parallel import usable_cores
from styleprint.runtime.engines import nvidia
from styleprint.runtime.engines.engine import Session, Shapes, Unusable

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
FATAL_ONLY = 4  # its errors are raised too
NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
# The builds share their files, so removing one alone breaks the other, which pip still counts as installed.
GET_GPU_BUILD = "pip uninstall onnxruntime onnxruntime-gpu; pip install 'styleprint[gpu]'"
importing = threading.Lock()


@cache
def library() -> Any:
    """Its builds report to Microsoft, unless a variable forbids that while they start."""
    with importing:
        before = os.environ.get(NO_TELEMETRY)
        os.environ[NO_TELEMETRY] = "1"
        try:
            import onnxruntime
        finally:
            os.environ.pop(NO_TELEMETRY)
            os.environ.update({} if before is None else {NO_TELEMETRY: before})
    return onnxruntime


def cpu_obstacle() -> str | None:
    found = find_spec("onnxruntime")  # removing one of two builds leaves a folder with no code, and so no origin
    return None if found and found.origin else "onnxruntime is not installed."


def cuda_obstacle() -> str | None:
    if not nvidia.cards():
        return "no NVIDIA GPU was found."
    if not find_spec("onnxruntime"):
        return "onnxruntime-gpu is not installed: pip install 'styleprint[gpu]'"
    try:
        providers = library().get_available_providers()
    except ImportError, AttributeError:
        return f"this onnxruntime is broken: {GET_GPU_BUILD}"
    return None if CUDA in providers else f"this onnxruntime is a CPU build: {GET_GPU_BUILD}"


class DiskName(os.PathLike[bytes]):
    """As text, onnxruntime takes only names that are UTF-8; and it takes plain bytes for the graph itself."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __fspath__(self) -> bytes:
        return os.fsencode(self.path)


def open_session(path: Path, provider: str | tuple[str, dict[str, object]]) -> Any:
    options = library().SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between batches the decoders need the cores
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return library().InferenceSession(DiskName(path), options, [provider], enable_fallback=False)


def open_on_cpu(path: Path, shapes: Shapes) -> Session:
    session = open_session(path, CPU)
    return lambda batch: session.run(None, batch)[0]


@cache
def load_cuda_libraries() -> None:
    with redirect_stdout(io.StringIO()):  # it prints what it misses, where only results belong
        library().preload_dlls()


def open_on_cuda(path: Path, shapes: Shapes) -> Session:
    load_cuda_libraries()
    # Several graphs share the card, so none reserves memory ahead.
    options = {"device_id": nvidia.own_card(), "prefer_nhwc": 1, "arena_extend_strategy": "kSameAsRequested"}
    # By default it rounds the factors of fp32's products to 11 bits, and fp16 would be judged against that.
    session = open_session(path, (CUDA, {**options, "use_tf32": 0}))
    if CUDA not in session.get_providers():
        raise Unusable("its libraries did not load")
    return lambda batch: session.run(None, batch)[0]


def cuda_advice() -> str:
    needs = nvidia.requirements("onnxruntime", getattr(library(), "cuda_version", None) or "13")
    return f"{needs} pip install 'styleprint[gpu]' brings CUDA's libraries and cuDNN."
