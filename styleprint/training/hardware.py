"""What this machine can do, and the settings that make it fastest."""

import ctypes
import os
import platform
import warnings
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from styleprint.base.console import say
from styleprint.base.errors import one_line
from styleprint.base.parallel import usable_cores
from styleprint.base.ranks import launched_place
from styleprint.images.reader import tune_decoders
from styleprint.method.config import Precision
from styleprint.runtime.engines import nvidia

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
SAME_GRADIENT = 0.05  # of its length


def small_gradient(device: torch.device, precision: Precision) -> Tensor:
    """It takes a convolution, a product and torch's own kernels, which on a GPU come from three libraries."""
    draws = torch.Generator().manual_seed(0)
    half = precision != "fp32"
    with torch.inference_mode(False), torch.autocast(device.type, DTYPES[precision] if half else None, enabled=half):
        maps, kernels = (torch.randn(8, 8, side, side, generator=draws).to(device) for side in (8, 3))
        rows = F.conv2d(maps, kernels.requires_grad_()).flatten(1)
        return torch.autograd.grad((rows @ rows.T / 100).float().square().mean(), kernels)[0].cpu()


def fault_of(device: torch.device, precision: Precision) -> str | None:
    """What goes wrong in a trial run, if anything does."""
    expected = small_gradient(torch.device("cpu"), "fp32")
    try:
        error = (small_gradient(device, precision) - expected).norm() / expected.norm()
    except Exception as failure:  # CUDA's libraries raise many kinds
        return f"its trial run failed: {one_line(failure)}"
    return None if error < SAME_GRADIENT else "its trial run gave a wrong result"


def cuda_obstacle() -> str | None:
    """Torch is asked, and tried: the driver also counts cards that this build cannot use."""
    with warnings.catch_warnings(action="ignore"):  # they say at length what the answer says
        if torch.cuda.is_available():
            fault = fault_of(torch.device("cuda", launched_place().local_rank % torch.cuda.device_count()), "fp32")
        elif not nvidia.cards():
            return "no NVIDIA GPU was found."
        elif not torch.version.cuda:
            return "this torch is a CPU build. Install one for CUDA, from pytorch.org."
        else:
            fault = "torch cannot reach it"
    return fault and f"{fault}. {nvidia.requirements('torch', torch.version.cuda or '0')}"


def cpu_is_asked_for() -> bool:
    return os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true")


def why_no_gpu() -> str | None:
    if training_gpus():
        return None
    return "ACCELERATE_USE_CPU is set." if cpu_is_asked_for() else cuda_obstacle() or "its first trial run failed."


@cache
def training_gpus() -> int:
    """The GPUs that torch can train on."""
    if cpu_is_asked_for():
        return 0
    if not (obstacle := cuda_obstacle()):
        return torch.cuda.device_count()
    if nvidia.cards() and launched_place().local_rank == 0:
        say(f"Training on the CPU, although there is a GPU: {obstacle}")
    return 0


def half_precision(device: torch.device) -> Precision | None:
    """The one that this device is faster in."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else None


@cache
def fastest_precision(device: torch.device) -> Precision:
    half = half_precision(device)
    if half and (fault := fault_of(device, half)):
        say(f"Training in fp32, not {half}: {fault}.")
        return "fp32"
    return half or "fp32"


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
    torch.backends.cudnn.allow_tf32 = False  # or convolutions that are meant to be exact would keep 11 bits
    torch.set_flush_denormal(True)
    torch.set_num_threads(usable_cores())  # the launcher's default is one thread
