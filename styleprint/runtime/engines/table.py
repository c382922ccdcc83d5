"""How a graph runs on each kind of hardware. Of those that a machine can have, the first that fits is used."""

from styleprint.base.parallel import usable_cores
from styleprint.runtime.engines import nvidia, onnx_runtime, open_vino, rewritten
from styleprint.runtime.engines.engine import Engine, Place

HALF = ".fp16.onnx"
CPU_PIXELS = 2**16  # in one call; a CPU is fastest while the activations stay in its cache
CUDA_PIXELS = 2**22  # in one call; a short batch costs as much
CARD_BYTES_PER_PIXEL = 4096  # VGG's maps take a quarter of that, and a card may hold three graphs
MOST_ROWS = 1024


def power_of_two(rows: int) -> int:
    return min(1 << max(rows, 4).bit_length() - 1, MOST_ROWS)


def cpu_rows(pixels: int) -> int:
    return power_of_two(max(CPU_PIXELS // pixels, 2 * usable_cores()))


def cuda_rows(pixels: int) -> int:
    return power_of_two(min(nvidia.cards()[nvidia.own_card()].memory // CARD_BYTES_PER_PIXEL, CUDA_PIXELS) // pixels)


WINOGRAD = Engine(
    "OpenVINO Winograd", "cpu", False, open_vino.exact_obstacle, rewritten.open_winograd, lambda _: MOST_ROWS
)
CUDA = Engine(
    "CUDA fp32",
    "cuda",
    True,
    onnx_runtime.cuda_obstacle,
    onnx_runtime.open_on_cuda,
    cuda_rows,
    padded=True,
    advice=onnx_runtime.cuda_advice,
)
ENGINES = [
    Engine("onnxruntime fp32", "cpu", True, onnx_runtime.cpu_obstacle, onnx_runtime.open_on_cpu, cpu_rows),
    Engine("OpenVINO fp32", "cpu", True, open_vino.exact_obstacle, open_vino.open_exact, cpu_rows),
    WINOGRAD._replace(name="OpenVINO int8", open=rewritten.open_int8, calibrated=True),
    WINOGRAD._replace(name="OpenVINO bf16", open=rewritten.open_bf16, obstacle=open_vino.bf16_obstacle),
    WINOGRAD,
    CUDA,
    CUDA._replace(name="CUDA fp16", exact=False, suffix=HALF),
]


def engines_for(device: Place, exact: bool) -> list[Engine]:
    return [engine for engine in ENGINES if (engine.device, engine.exact) == (device, exact)]
