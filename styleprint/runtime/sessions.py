"""Opening an ONNX graph on the device that was asked for, and on no other."""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import onnxruntime

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.parallel import usable_cores
from styleprint.base.ranks import own_place

Device = Literal["auto", "cpu", "cuda"]
DEVICES = ("auto", "cpu", "cuda")
CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
ERRORS_ONLY = 3


@cache
def gpu_count() -> int:
    """Asked of the driver, since onnxruntime lists CUDA even where there is no GPU."""
    count = ctypes.c_int(0)
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    return count.value if driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 else 0


class DiskName(os.PathLike[bytes]):
    """As text, onnxruntime takes only names that are UTF-8; and it takes plain bytes for the graph itself."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __fspath__(self) -> bytes:
        return os.fsencode(self.path)


def open_session(path: Path, provider: str | tuple[str, dict[str, object]]) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between batches the decoders need the cores
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    try:
        return onnxruntime.InferenceSession(DiskName(path), options, [provider], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise UserError(f"cannot open {path}: {' '.join(str(error).split())[:300]}") from None


def open_on_cuda(path: Path) -> Any:
    if not gpu_count():
        raise UserError("CUDA is not in use: no NVIDIA GPU was found. Use --device cpu or auto.")
    if CUDA not in onnxruntime.get_available_providers():
        raise UserError("CUDA is not in use: this onnxruntime is a CPU build. Install onnxruntime-gpu in its place.")
    onnxruntime.preload_dlls()
    session = open_session(path, (CUDA, {"device_id": own_place().local_rank % gpu_count(), "prefer_nhwc": 1}))
    if CUDA not in session.get_providers():
        raise UserError("CUDA is not in use: its libraries did not load. pip install 'onnxruntime-gpu[cuda,cudnn]'")
    return session


def open_graph(path: Path, device: Device) -> Any:
    if device == "cuda":
        return open_on_cuda(path)
    if device == "auto" and gpu_count():
        try:
            return open_on_cuda(path)
        except UserError as error:
            say(f"Using the CPU, although there is a GPU. {error}")
    return open_session(path, CPU)


def device_of(session: Any) -> Literal["cpu", "cuda"]:
    return "cuda" if CUDA in session.get_providers() else "cpu"
