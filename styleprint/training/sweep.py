"""Running frozen networks over many images, a chunk at a time."""

from collections.abc import Callable

import torch

from styleprint.base.parallel import usable_cores
from styleprint.method.batch import Batch

# The most pixels and rows of a chunk. Rows count too, since a content model may enlarge small images to 224 px.
# A CPU is fastest while the activations stay near its cache, and a GPU's chunk must leave room in 6 GiB.
CHUNK = {"cpu": (3 * 2**16, 32), "cuda": (2**21, 256)}


def chunk_rows(pixels: int, device: str) -> int:
    most_pixels, most_rows = CHUNK[device]
    return max(4, min(most_pixels // pixels, most_rows), usable_cores() if device == "cpu" else 0)


@torch.no_grad()
def over_chunks(work: Callable[[Batch], Batch], columns: Batch, device: torch.device) -> Batch:
    """`work` on all rows. The chunks shrink if the GPU runs out of memory."""
    count, height, width, _ = columns["image"].shape
    rows, done = chunk_rows(height * width, device.type), 0
    results: Batch = {}
    while done < count:
        try:
            parts = work({name: column[done : done + rows].to(device) for name, column in columns.items()})
        except torch.OutOfMemoryError:
            if rows == 1:
                raise
            rows //= 2
            continue
        for name, part in parts.items():
            if name not in results:
                results[name] = part.new_empty(count, *part.shape[1:])
            results[name][done : done + rows] = part
        done += rows
    return results
