"""What this machine can do, and the settings that make it fastest."""

import ctypes
import os
import platform

import torch

from styleprint.base.parallel import usable_cores
from styleprint.images.reader import tune_decoders
from styleprint.method.config import Precision


def training_gpus() -> int:
    """The GPUs that torch can train on."""
    forbidden = os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true")
    return 0 if forbidden or not torch.cuda.is_available() else torch.cuda.device_count()


def fastest_precision(device: torch.device) -> Precision:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"


def keep_freed_memory() -> None:
    """glibc hands a step's activations back to the system, and faulting them in again costs a CPU a sixth of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, libc = -1, -3, ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)


def tune_for_speed() -> None:
    tune_decoders()
    keep_freed_memory()
    torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)
    torch.set_num_threads(usable_cores())  # the launcher's default is one thread
