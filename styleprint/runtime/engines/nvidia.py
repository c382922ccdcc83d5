"""What NVIDIA's driver says of this machine. Whether a library can use the cards is for that library to show."""

import ctypes
from functools import cache
from typing import NamedTuple

from styleprint.base.ranks import own_place

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76  # the driver's numbers for these attributes
# CUDA's major version -> the oldest driver, and the oldest cards, that its builds of torch and onnxruntime run on
NEEDS = {12: (525, "7.0 (V100)"), 13: (580, "7.5 (T4, RTX 20)")}


class Card(NamedTuple):
    name: str
    capability: str
    memory: int  # bytes
    cuda: str  # the newest that the driver runs


@cache
def cards() -> tuple[Card, ...]:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ()

    def number(function: str, *arguments: int) -> int:
        answer = ctypes.c_int(0)
        getattr(driver, function)(ctypes.byref(answer), *arguments)
        return answer.value

    def card(device: int) -> Card:
        name, memory, version = ctypes.create_string_buffer(256), ctypes.c_size_t(0), number("cuDriverGetVersion")
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
        major, minor = (number("cuDeviceGetAttribute", part, device) for part in (CAPABILITY_MAJOR, CAPABILITY_MINOR))
        return Card(name.value.decode(), f"{major}.{minor}", memory.value, f"{version // 1000}.{version % 1000 // 10}")

    count = number("cuDeviceGetCount") if driver.cuInit(0) == 0 else 0
    return tuple(card(number("cuDeviceGet", place)) for place in range(count))


def own_card() -> int:
    return own_place().local_rank % len(cards())


def requirements(library: str, cuda: str) -> str:
    """What a `library` that was built for this version of `cuda` needs, beside what is here."""
    driver, oldest = NEEDS.get(int(cuda.split(".")[0]), (None, None))
    needs = f", which needs driver {driver} or newer and a card of capability {oldest} or more" if driver else ""
    here = "".join(
        f" Here is {card.name}, of capability {card.capability}, with a driver for CUDA {card.cuda}."
        for card in cards()[:1]
    )
    return f"This {library} is built for CUDA {cuda}{needs}.{here}"
